#include "firmware/compiler/frontends/tensor/table_rows.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// A DMA moves about this much in the time that it takes over one indexed row.
constexpr int64_t kBytesPerIndexedRow = 4096;
// A shorter row costs mostly its index, and the vector unit gathers it sooner than a DMA.
constexpr int64_t kShortTableRowBytes = 256;
// Of the room for tiles: a plane that is looked up has two slots, beside indices and results.
constexpr int64_t kLookupRoomShare = 4;
// A scatter's group takes this many comparisons for each update, and shares two copies' latency.
constexpr int64_t kScatterGroup = 256;
// A loop that waits for each window's copies takes about as long as a kernel does for these rows.
constexpr int64_t kMostRowsOfAScatteredWindow = 64;
// Their old values and updates must fit the vector unit's registers.
constexpr size_t kMaxScatteredParts = 4;

int FirstColumnDimension(const Shape& operand, const Shape& sizes) {
  int first = operand.size();
  while (first > 0 && sizes[first - 1] == operand[first - 1]) --first;
  return first;
}

int64_t CountBetween(const Shape& shape, int first, int end) {
  return ElementCount(SizesOf(shape, Range(first, end)));
}

// An operand as a table, whose positions are its dimensions from `first` to `end`.
struct RowTable {
  RowTable(const Shape& shape, int first_dimension, int end_dimension)
      : operand(shape),
        first(first_dimension),
        end(end_dimension),
        planes(CountBetween(shape, 0, first)),
        positions(CountBetween(shape, first, end)),
        columns(CountBetween(shape, end, shape.size())) {}

  Shape shape() const { return {planes, positions, columns}; }
  // With its planes end to end.
  Shape flat() const { return {1, planes * positions, columns}; }
  ElementType index_type() const {
    return planes * positions > INT32_MAX ? ElementType::kI64 : ElementType::kI32;
  }

  // The position of each row of each window, in that order. A window has `sizes` of them.
  Tensor RowsOf(const Windows& windows, const Shape& sizes) const {
    GraphBuilder& builder = windows.starts[0].builder();
    const Shape shape = Concatenated({windows.count}, SizesOf(sizes, Range(first, end)));
    Tensor rows = Full(builder, {index_type(), shape}, 0);
    for (int i = first; i < end; ++i) {
      const Tensor along =
          Broadcast(windows.starts[i], shape, {0}) + Iota(builder, shape, 1 + i - first);
      rows = rows * operand[i] + Convert(along, index_type());
    }
    return Reshape(rows, {ElementCount(shape)});
  }

  // The same rows of each plane, as [plane, row] of the flat table.
  Tensor InEachPlane(const Tensor& rows) const {
    const Shape shape = {planes, rows.size(0)};
    return Convert(Iota(rows.builder(), shape, 0), index_type()) * positions +
           Broadcast(rows, shape, {1});
  }

  Shape operand;
  int first, end;
  int64_t planes, positions, columns;
};

// Whether a plane fits VMEM, and reading all of it is quicker than an indexed copy of `rows`.
bool SuitsLookup(const Tensor& source, const RowTable& table, int64_t rows) {
  const int64_t bytes = table.positions * table.columns * BytesOf(source.low().element());
  return table.positions > 1 && table.index_type() == ElementType::kI32 &&
         bytes <= source.builder().limits().tile_room_bytes / kLookupRoomShare &&
         bytes / kBytesPerIndexedRow <= rows;
}

// `rows` is [plane, row].
Tensor LookUp(const Tensor& source, const RowTable& table, const Tensor& rows) {
  return MapParts(Reshape(source, table.shape()), [&](Value part) {
    return source.builder().Add(op::Lookup{}, {part, rows.value()},
                                {part.element(), {table.planes, rows.size(1), table.columns}});
  });
}

// Whether to keep all of the bases in VMEM in turn, instead of just the rows that are updated.
bool SuitsWholeScatter(const Values& parts, const RowTable& table, int64_t rows,
                       const Limits& limits) {
  int64_t element_bytes = 0;
  for (const Value part : parts) element_bytes += BytesOf(part.element());
  const int64_t row_bytes = table.columns * element_bytes;
  const int64_t narrowest_bytes = std::min(table.columns, limits.lanes) * element_bytes;
  const int64_t rows_worth = row_bytes < kShortTableRowBytes ? kBytesPerIndexedRow / row_bytes : 2;
  return table.positions + 1 <= limits.tile_room_bytes / 2 / narrowest_bytes &&
         table.positions / rows_worth <= rows;
}

// For each update, the first one of its group that has the same row. And the row of each such first
// one, or else -1.
Tensors SlotsAndRowsInGroups(const Tensor& rows, int64_t group) {
  GraphBuilder& builder = rows.builder();
  const int64_t groups = CeilDiv(rows.size(0), group);
  const Tensor none = Full(builder, {ElementType::kI32, {}}, -1);
  const Tensor grouped = Barrier(
      Reshape(PadAlong(rows, none, 0, {0, groups * group - rows.size(0)}), {groups, group}));
  const Shape pairs = {groups, group, group};
  const Tensor is_same = Broadcast(grouped, pairs, {0, 1}) == Broadcast(grouped, pairs, {0, 2});
  const Tensor slots =
      Reduce({Select(is_same, Iota(builder, pairs, 1), group)}, {FullLike(none, group)}, {1},
             [](const Tensors& pair) { return Tensors{Minimum(pair[0], pair[1])}; })[0];
  const Tensor firsts = Select(slots == Iota(builder, slots.shape(), 1), grouped, -1);
  return {MergeDimensions(slots, 0), MergeDimensions(firsts, 0)};
}

}  // namespace

int PlaneRankOf(const Shape& operand, const Shape& sizes) {
  const auto end = operand.begin() + FirstColumnDimension(operand, sizes);
  return std::mismatch(operand.begin(), end, sizes.begin()).first - operand.begin();
}

Tensor GatherWindows(const Tensor& source, const Windows& windows) {
  const Shape& operand = source.shape();
  const int end = FirstColumnDimension(operand, windows.sizes);
  const RowTable table(operand, PlaneRankOf(operand, windows.sizes), end);
  // A window's rows along its last dimension of positions follow on from each other.
  Shape joined = windows.sizes;
  const int64_t width = std::exchange(joined[end - 1], 1) * table.columns;
  const int64_t copies = windows.count * CountBetween(joined, table.first, end);

  if (width * BytesOf(source.low().element()) <= kShortTableRowBytes) {
    if (SuitsLookup(source, table, copies)) {
      const Tensor rows = table.RowsOf(windows, windows.sizes);
      return LookUp(source, table, Broadcast(rows, {table.planes, rows.size(0)}, {1}));
    }
    // Each plane of a batch has windows of its own.
    const RowTable batch(operand, std::min(windows.batch_rank, end), end);
    if (table.planes == 1 && SuitsLookup(source, batch, copies / batch.planes)) {
      return LookUp(source, batch,
                    SplitDimension(batch.RowsOf(windows, windows.sizes), 0, batch.planes));
    }
  }
  const int64_t count = table.planes * copies;
  const Tensor rows = Reshape(table.InEachPlane(table.RowsOf(windows, joined)), {count});
  const Tensor words = rows.wide() ? Bitcast(rows, ElementType::kU32) : Reshape(rows, {count, 1});
  return MapParts(Reshape(source, {table.planes * table.positions, table.columns}),
                  [&](Value part) {
                    return source.builder().Add(op::Gather{}, {part, words.value()},
                                                {part.element(), {count, width}});
                  });
}

Tensors ScatterWindows(const Tensors& bases, const Windows& windows, const Tensor& in_range,
                       const Tensors& updates, const TensorFunction& combine) {
  GraphBuilder& builder = bases[0].builder();
  const Shape& operand = bases[0].shape();
  const RowTable table(operand, PlaneRankOf(operand, windows.sizes),
                       FirstColumnDimension(operand, windows.sizes));
  const int64_t rows_each = CountBetween(windows.sizes, table.first, table.end);
  const Tensors pair = Concatenated(bases, updates);
  bool replaces = false;
  const RegionBody region = OnParts(pair, [&](const Tensors& scalars) {
    const auto middle = scalars.begin() + bases.size();
    Tensors results = Combine(combine, {scalars.begin(), middle}, {middle, scalars.end()});
    replaces = PartsOf(results) == PartsOf({middle, scalars.end()});
    return results;
  });
  if (windows.count == 1 || operand.empty() || rows_each > kMostRowsOfAScatteredWindow ||
      table.index_type() != ElementType::kI32 || PartsOf(bases).size() > kMaxScatteredParts ||
      !builder.IsShortRegion(PartsOf(pair), region)) {
    return {};
  }

  const int64_t count = windows.count * rows_each;
  const Tensor rows = table.RowsOf(windows, windows.sizes);
  const Tensor is_kept = Reshape(Broadcast(in_range, {windows.count, rows_each}, {0}), {count});
  // A copy for each element of a column would be slow.
  const bool has_columns = table.planes > 1 && table.columns < builder.limits().lanes;
  op::Scatter scatter{op::Scatter::Method::kWhole};
  Tensors indices = {Select(is_kept, rows, table.positions)};
  Shape shape = table.shape();
  if ((replaces && !has_columns) ||
      !SuitsWholeScatter(PartsOf(bases), table, count, builder.limits())) {
    shape = table.flat();
    const Tensor is_kept_in_plane = Broadcast(is_kept, {table.planes, count}, {1});
    indices = {MergeDimensions(Select(is_kept_in_plane, table.InEachPlane(rows), -1), 0)};
    scatter = {replaces ? op::Scatter::Method::kReplace : op::Scatter::Method::kInGroups,
               std::min(kScatterGroup, indices[0].size(0))};
    if (!replaces) indices = SlotsAndRowsInGroups(indices[0], scatter.group);
  }

  Tensors operands;
  for (const Tensor& base : bases) {
    // Zeros need not pass through memory.
    const bool starts_in_vmem = scatter.method == op::Scatter::Method::kWhole && !base.wide() &&
                                SplatBits(base.value()) == 0U;
    operands.push_back(starts_in_vmem ? Undefined(builder, {base.element(), shape})
                                      : Reshape(base, shape));
  }
  std::vector<TensorType> types;
  for (const Value part : PartsOf(operands)) types.push_back(part.type());
  for (const Tensor& update : updates) {
    operands.push_back(Reshape(update, {shape[0], table.planes / shape[0] * count, table.columns}));
  }
  Tensors results =
      FromParts(bases, builder.AddWithRegion(scatter, PartsOf(Concatenated(operands, indices)),
                                             types, PartsOf(pair), region));
  for (Tensor& result : results) result = Reshape(result, operand);
  return results;
}

}  // namespace tpuvp::compiler
