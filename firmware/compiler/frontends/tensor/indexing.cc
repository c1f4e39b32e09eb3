#include "firmware/compiler/frontends/tensor/indexing.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/tensor/table_rows.h"

namespace tpuvp::compiler {
namespace {

using E = ElementType;

// A pass over this many elements takes about as long as one turn of a scatter's loop.
constexpr int64_t kMaxMaskedRow = 1 << 17;

// As an i32 that is out of range wherever the index is.
Tensor Narrowed(const Tensor& index) {
  index.Require(!IsFloat(index.element()), "indices must be integers");
  if (!index.wide())
    return Convert(index.element() == E::kU32 ? Minimum(index, INT32_MAX) : index, E::kI32);
  const Tensor low = Convert(index, E::kI32);
  const Tensor outside = Select(index < 0, FullLike(low, -1), INT32_MAX);
  const Tensor fits =
      IsSigned(index.element()) ? Convert(low, E::kI64) == index : index <= INT32_MAX;
  return Select(fits, low, outside);
}

Tensor ClampedStart(const Tensor& start, int64_t size, int64_t block_size) {
  start.Require(block_size >= 0 && block_size <= size, "a slice is larger than its operand");
  return size == block_size ? FullLike(start, 0) : Clamp(0, start, size - block_size);
}

Positions BlockAt(const Tensor& tensor, const Tensors& starts, const Shape& sizes) {
  tensor.Require(starts.size() == tensor.shape().size() && sizes.size() == starts.size(),
                 "it needs a start and a size for each dimension of the operand");
  Positions positions = SamePositions(tensor.rank());
  for (int i = 0; i < tensor.rank(); ++i) {
    tensor.Require(starts[i].rank() == 0, "starts must be scalars");
    positions[i].dynamic = ClampedStart(Narrowed(starts[i]), tensor.size(i), sizes[i]).value();
  }
  return positions;
}

// Where the windows start, one for each position of `batch`.
struct Starts {
  Shape batch;
  // For each dimension of the operand, an i32 list that is not yet clamped.
  Tensors columns;
  // The operand's dimensions that the window has too.
  Dimensions spanned;

  int64_t count() const { return ElementCount(batch); }
};

Starts StartsOf(const Tensor& operand, Tensor indices, const IndexMap& map) {
  GraphBuilder& builder = operand.builder();
  const int row = map.index_dimension;
  if (row == indices.rank()) indices = Reshape(indices, Concatenated(indices.shape(), {1}));
  const Dimensions unspanned = Concatenated(map.collapsed, map.operand_batch);
  RequireDimensions(builder, Concatenated(map.indices_batch, {row}), indices.rank());
  RequireDimensions(builder, Concatenated(map.indexed, map.operand_batch), operand.rank());
  RequireDimensions(builder, unspanned, operand.rank());
  Starts starts{SizesOf(indices.shape(), OtherDimensions(indices.rank(), {row})),
                {},
                OtherDimensions(operand.rank(), unspanned)};
  RequireDimensions(builder, map.window, starts.batch.size() + starts.spanned.size());
  operand.Require(map.window.size() == starts.spanned.size() &&
                      indices.size(row) == static_cast<int64_t>(map.indexed.size()) &&
                      SizesOf(indices.shape(), map.indices_batch) ==
                          SizesOf(operand.shape(), map.operand_batch),
                  "the dimension numbers do not match the operands' shapes");

  starts.columns.assign(operand.rank(), Full(builder, {E::kI32, starts.batch}, 0));
  for (size_t i = 0; i < map.indexed.size(); ++i) {
    starts.columns[map.indexed[i]] = Narrowed(Pick(indices, row, {static_cast<int64_t>(i)}));
  }
  for (size_t i = 0; i < map.operand_batch.size(); ++i) {
    const int along = map.indices_batch[i];
    starts.columns[map.operand_batch[i]] = Iota(builder, starts.batch, along - (along > row));
  }
  for (Tensor& column : starts.columns) column = Reshape(column, {starts.count()});
  return starts;
}

// The dimensions of the gathered result or the updates: first the batch's, then the window's.
Dimensions BatchThenWindow(const Starts& starts, const IndexMap& map) {
  return Concatenated(OtherDimensions(starts.batch.size() + map.window.size(), map.window),
                      map.window);
}

Tensors RowOf(const Tensors& lists, const Position& row) {
  Tensors entries;
  for (const Tensor& list : lists) entries.push_back(Pick(list, 0, row));
  return entries;
}

// The same, but with the window's dimensions that are the operand's planes in front.
Dimensions PlanesBatchThenWindow(const Starts& starts, const IndexMap& map, int plane_rank) {
  Dimensions order = BatchThenWindow(starts, map);
  const auto window = order.begin() + starts.batch.size();
  const auto planes = std::count_if(starts.spanned.begin(), starts.spanned.end(),
                                    [=](int dimension) { return dimension < plane_rank; });
  std::rotate(order.begin(), window, window + planes);
  return order;
}

Windows WindowsOf(const Tensor& operand, const Starts& starts, const Shape& sizes,
                  const IndexMap& map) {
  Windows windows{starts.count(), sizes, {}, 0};
  for (int i = 0; i < operand.rank(); ++i) {
    windows.starts.push_back(ClampedStart(starts.columns[i], operand.size(i), sizes[i]));
  }
  const Dimensions leading = Range(0, map.operand_batch.size());
  if (map.operand_batch == leading && map.indices_batch == leading &&
      map.index_dimension >= static_cast<int>(leading.size())) {
    windows.batch_rank = leading.size();
  }
  return windows;
}

// Whether each update is one element of a short row that no other touches, as in the gradient of a
// cross entropy.
bool HasOneUpdateInEachRow(const Tensor& base, const Starts& starts, const Shape& sizes,
                           const IndexMap& map) {
  const int64_t rows = ElementCount(SizesOf(base.shape(), map.operand_batch));
  return rows > 1 && rows == starts.count() && ElementCount(sizes) == 1 &&
         ElementCount(base.shape()) / rows <= kMaxMaskedRow;
}

// Such a scatter is elementwise, so it fuses with the kernels around it.
Tensors ScatterByMask(const Tensors& bases, const Starts& starts, const Tensors& windows,
                      const IndexMap& map, const TensorFunction& combine) {
  GraphBuilder& builder = bases[0].builder();
  const Shape& shape = bases[0].shape();
  Positions row(starts.batch.size());
  for (size_t i = 0; i < map.operand_batch.size(); ++i) {
    const int along = map.indices_batch[i];
    row[along - (along > map.index_dimension)] = Position::Along(map.operand_batch[i]);
  }
  const auto spread = [&](const Tensor& list) {
    return View(Reshape(list, starts.batch), shape, row);
  };
  Tensor hit = Full(builder, {E::kI1, shape}, 1);
  for (const int i : OtherDimensions(shape.size(), map.operand_batch)) {
    hit = Select(hit, spread(starts.columns[i]) == Iota(builder, shape, i), 0);
  }
  Tensors updates;
  for (const Tensor& window : windows) updates.push_back(spread(window));
  Tensors results = Combine(combine, bases, updates);
  for (size_t i = 0; i < results.size(); ++i) results[i] = Select(hit, results[i], bases[i]);
  return results;
}

// As ScatterWindows.
Tensors ScatterByKernel(const Tensors& bases, const Starts& starts, Tensors updates,
                        const Shape& sizes, const IndexMap& map, const TensorFunction& combine) {
  const Windows windows = WindowsOf(bases[0], starts, sizes, map);
  Tensor in_range = Full(bases[0].builder(), {E::kI1, {starts.count()}}, 1);
  for (const int i : map.indexed) in_range = in_range & (starts.columns[i] == windows.starts[i]);
  const Dimensions order = PlanesBatchThenWindow(starts, map, PlaneRankOf(bases[0].shape(), sizes));
  for (Tensor& update : updates) update = Transpose(update, order);
  return ScatterWindows(bases, windows, in_range, updates, combine);
}

}  // namespace

Tensor DynamicSlice(const Tensor& source, const Tensors& starts, const Shape& sizes) {
  return View(source, sizes, BlockAt(source, starts, sizes));
}

Tensor DynamicUpdate(const Tensor& base, const Tensor& update, const Tensors& starts) {
  return Update(base, update, BlockAt(base, starts, update.shape()));
}

Tensor Gather(const Tensor& source, const Tensor& indices, const IndexMap& map,
              const Shape& slice_sizes) {
  const Starts starts = StartsOf(source, indices, map);
  source.Require(slice_sizes.size() == source.shape().size(),
                 "it needs a slice size for each dimension of the operand");
  const Shape shape = Concatenated(starts.batch, SizesOf(slice_sizes, starts.spanned));
  const Shape slices = Concatenated({starts.count()}, slice_sizes);
  source.Require(IsCountable(slices), "the result has too many elements");
  const Windows windows = WindowsOf(source, starts, slice_sizes, map);
  const Dimensions order = BatchThenWindow(starts, map);
  // A slice of an empty operand has nothing to give for a collapsed dimension.
  if (ElementCount(slices) == 0) {
    return MoveDimensions(Full(source.builder(), {source.element(), shape}, 0), order);
  }
  const auto is_zero = [](const Tensor& start) { return SplatBits(start.value()) == 0U; };
  if (starts.count() == 1 || std::all_of(windows.starts.begin(), windows.starts.end(), is_zero)) {
    const Tensor slice = DynamicSlice(source, RowOf(starts.columns, {0}), slice_sizes);
    return MoveDimensions(Reshape(Broadcast(slice, slices, Range(1, slices.size())), shape), order);
  }
  Shape result_shape(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) result_shape[order[i]] = shape[i];
  const Dimensions gathered =
      PlanesBatchThenWindow(starts, map, PlaneRankOf(source.shape(), slice_sizes));
  return MoveDimensions(Reshape(GatherWindows(source, windows), SizesOf(result_shape, gathered)),
                        gathered);
}

Tensors Scatter(const Tensors& bases, const Tensor& indices, const Tensors& updates,
                const IndexMap& map, const TensorFunction& combine) {
  RequireSameShapes(bases);
  RequireSameShapes(updates);
  const Tensor& base = bases[0];
  const Starts starts = StartsOf(base, indices, map);
  Shape sizes(base.rank(), 1);
  Tensors windows;
  for (const Tensor& update : updates) {
    const Tensor ordered = Transpose(update, BatchThenWindow(starts, map));
    base.Require(SizesOf(ordered.shape(), Range(0, starts.batch.size())) == starts.batch,
                 "the shapes of the updates and the indices do not match");
    for (size_t i = 0; i < map.window.size(); ++i)
      sizes[starts.spanned[i]] = update.size(map.window[i]);
    windows.push_back(Reshape(ordered, Concatenated({starts.count()}, sizes)));
  }
  if (base.empty() || windows[0].empty()) return bases;
  if (HasOneUpdateInEachRow(base, starts, sizes, map)) {
    return ScatterByMask(bases, starts, windows, map, combine);
  }
  Tensors results = ScatterByKernel(bases, starts, updates, sizes, map, combine);
  if (!results.empty()) return results;

  return Repeat(starts.count(), bases, [&](const Tensor& step, Tensors carries) {
    const Position row{0, {}, step.value()};
    const Tensors start = RowOf(starts.columns, row);
    const Positions block = BlockAt(base, start, sizes);
    Tensor in_range = Full(base.builder(), {E::kI1, {}}, 1);
    for (int i = 0; i < base.rank(); ++i) {
      in_range = Select(in_range, start[i] == Tensor(base.builder(), block[i].dynamic), 0);
    }
    Tensors old;
    for (const Tensor& carry : carries) old.push_back(View(carry, sizes, block));
    const Tensors combined = Combine(combine, old, RowOf(windows, row));
    for (size_t i = 0; i < carries.size(); ++i) {
      carries[i] =
          Update(carries[i], Select(Broadcast(in_range, sizes), combined[i], old[i]), block);
    }
    return carries;
  });
}

}  // namespace tpuvp::compiler
