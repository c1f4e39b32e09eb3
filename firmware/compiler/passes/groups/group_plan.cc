#include "firmware/compiler/passes/groups/group_plan.h"

#include <algorithm>

#include "models/arch/timing/matmul_timing.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::groups {
namespace {

// With this many rows to a tile, keys and values load several times faster than they are used.
constexpr int64_t kAmpleRows = 2048;
constexpr int64_t kMostKeys = 2048;
// A masked tile is wasted only where it straddles the mask's edge, so what a query sees has at
// least this many.
constexpr int64_t kMaskedTilesAlongAxis = 4;
constexpr int64_t kLeastMaskedTile = 512;
constexpr int64_t kMaxMaskedRowTiles = 1024;
// Starting a turn takes about this share of the time of the largest tile.
constexpr double kTurnStartShare = 0.125;
constexpr int64_t kMostExtraTiles = 32;
// The running sums twice, and the tile of queries.
constexpr int64_t kBytesPerSum = 12;

int64_t ElementsOf(const Node& node) { return ElementCount(node.types[0].shape); }

double WideBytes(const Chain& chain) {
  double bytes = 0;
  for (const Node* matmul : chain.widening) {
    bytes += chain.Reduces() ? 1.0 * ElementsOf(*matmul) * sizeof(float) : matmul->types[0].bytes();
  }
  const Node& last = *chain.widening.back();
  for (const Value operand : chain.narrowing->operands) {
    if (chain.between.count(operand.node) == 0) continue;
    bytes += operand.type().bytes();
    // The last one's epilogue makes the operand, unless that is reduced or sliced on its way.
    if (!chain.Reduces() && ElementsOf(last) == ElementsOf(*operand.node))
      bytes -= last.types[0].bytes();
  }
  return bytes;
}

// The dimensions that the chain can be sliced along, in the order in which a tile takes them whole:
// those that share the other operands, shortest first, and then the batch.
std::vector<int> SliceableDimensions(const Chain& chain) {
  const Shape& shape = chain.narrowing->types[0].shape;
  const int batch_rank = chain.narrowing->As<op::Dot>()->lhs_batch.size();
  std::vector<int> dimensions;
  for (int dimension = shape.size(); dimension-- > 0;) {
    if (shape[dimension] > 1 && shape[dimension] <= INT32_MAX &&
        chain.CanSlice(*chain.narrowing, dimension))
      dimensions.push_back(dimension);
  }
  const auto batch = std::find_if(dimensions.begin(), dimensions.end(),
                                  [&](int dimension) { return dimension < batch_rank; });
  std::stable_sort(dimensions.begin(), batch, [&](int a, int b) { return shape[a] < shape[b]; });
  return dimensions;
}

// At most `most`, and the size that keeps the busiest core least long. The extent recurs `repeats`
// times, tiles are padded to whole units, and what whole tiles leave has a loop of its own.
int64_t TileSize(int64_t extent, int64_t most, int64_t unit, int64_t repeats = 1, int cores = 1) {
  if (extent <= most) return extent;
  if (most < unit) unit = 1;
  const auto cost_of = [&](int64_t tile) {
    const auto turn = [&](int64_t size) { return RoundUp(size, unit) + kTurnStartShare * most; };
    return CeilDiv(extent / tile * repeats, cores) * turn(tile) +
           (extent % tile > 0 ? CeilDiv(repeats, cores) * turn(extent % tile) : 0);
  };
  int64_t best = most / unit * unit;
  const int64_t fewest = CeilDiv(extent, most);
  for (int64_t count = std::min(extent, fewest + kMostExtraTiles); count >= fewest; --count) {
    for (const int64_t tile : {extent / count, extent / count / unit * unit}) {
      if (tile > 0 && cost_of(tile) <= cost_of(best)) best = tile;
    }
  }
  return best;
}

int64_t RowsOfTile(const GroupPlan& plan, int64_t rows) {
  for (const LoopAxis& axis : plan.axes) rows = rows / axis.extent * axis.tile;
  return rows;
}

int64_t TurnsOf(const GroupPlan& plan) {
  int64_t turns = 1;
  for (const LoopAxis& axis : plan.axes) turns *= CeilDiv(axis.extent, axis.tile);
  return turns;
}

// Whole dimensions while they fit in `rows`, then a part of one, and one position of the rest.
void CutRows(GroupPlan& plan, const std::vector<int>& dimensions, int64_t rows,
             const Machine& machine) {
  const Shape& shape = plan.chain.narrowing->types[0].shape;
  int64_t repeats = 1;
  for (const int dimension : dimensions) repeats *= shape[dimension];
  for (const int dimension : dimensions) {
    repeats /= shape[dimension];
    const int64_t tile = TileSize(shape[dimension], std::max<int64_t>(rows, 1),
                                  machine.vector.lanes, repeats, machine.cores);
    rows = tile < shape[dimension] ? 1 : rows / tile;
    if (tile == shape[dimension]) continue;
    plan.axes.push_back({shape[dimension], tile});
    plan.cut.push_back(dimension);
  }
  plan.cut.push_back(kUnused);
}

// What a chain without a softmax keeps in VMEM beside its wide tensors.
struct ReusedBytes {
  // Of tensors that several of a turn's kernels read a tile of.
  double tiled = 0;
  double weights = 0;
};

ReusedBytes ReusedBy(const Chain& chain, int row_dimension) {
  ReusedBytes bytes;
  for (const auto& [request, readers] :
       SourcesOf({{chain.narrowing->result(), {row_dimension}}},
                 [&](const Node& node) { return chain.Recomputes(node); })) {
    const auto& [value, cut] = request;
    if (cut[0] == kUnused) {
      bytes.weights += value.type().bytes();
    } else if (readers > 1) {
      bytes.tiled += value.type().bytes();
    }
  }
  return bytes;
}

// By the first, the middle and the last query, to within a tile.
int64_t MostKeysSeen(const PositionMask& mask, int64_t queries, int64_t keys) {
  const int64_t tile = std::max(kLeastMaskedTile, keys / kMaxMaskedRowTiles);
  int64_t most = 0;
  for (const int64_t query : {int64_t{0}, queries / 2, queries - 1}) {
    int64_t seen = 0;
    for (int64_t key = 0; key < keys; key += tile) {
      if (mask.MayShow({query, query}, {key, std::min(key + tile, keys) - 1})) seen += tile;
    }
    most = std::max(most, seen);
  }
  return most;
}

void FindVisibleKeys(GroupPlan& plan, const std::optional<PositionMask>& mask) {
  const int64_t rows = plan.axes[0].extent;
  const int64_t row_tile = plan.axes[0].tile;
  const int64_t keys = plan.softmax->key_count();
  const int64_t key_tiles = CeilDiv(keys, plan.key_tile);
  if (!mask || rows / row_tile > kMaxMaskedRowTiles) {
    plan.first_key_tiles = {0};
    plan.end_key_tiles = {key_tiles};
    return;
  }
  for (int64_t row = 0; row < rows; row += row_tile) {
    const auto is_hidden = [&](int64_t tile) {
      return !mask->MayShow({row, std::min(row + row_tile, rows) - 1},
                            {tile * plan.key_tile, std::min((tile + 1) * plan.key_tile, keys) - 1});
    };
    int64_t& first = plan.first_key_tiles.emplace_back(0);
    int64_t& end = plan.end_key_tiles.emplace_back(key_tiles);
    while (first < end && is_hidden(first)) ++first;
    while (first < end && is_hidden(end - 1)) --end;
  }
}

// Of the key tiles, over all tiles of rows.
double VisibleShare(const GroupPlan& plan) {
  if (plan.key_tile == 0) return 1;
  double visible = 0;
  for (size_t i = 0; i < plan.first_key_tiles.size(); ++i)
    visible += plan.end_key_tiles[i] - plan.first_key_tiles[i];
  const int64_t key_tiles = CeilDiv(plan.softmax->key_count(), plan.key_tile);
  return visible / plan.first_key_tiles.size() / key_tiles;
}

double MacsOf(const Node& matmul) {
  double macs = ElementsOf(matmul);
  for (const int dimension : matmul.As<op::Dot>()->lhs_contracting)
    macs *= matmul.operands[0].shape()[dimension];
  return macs;
}

}  // namespace

std::vector<Slicer::Request> GroupPlan::Requests() const {
  if (key_tile > 0) return softmax->Requests(cut);
  return {{chain.narrowing->result(), cut}};
}

std::optional<GroupPlan> PlanGroup(Chain chain, const Machine& machine) {
  const double wide_bytes = WideBytes(chain);
  const std::vector<int> dimensions = SliceableDimensions(chain);
  if (wide_bytes <= machine.OnChipBytes() || dimensions.empty()) return std::nullopt;
  GroupPlan plan{std::move(chain), wide_bytes};
  plan.softmax = SoftmaxSum::Of(plan.chain);
  const Node& matmul = *plan.chain.narrowing;
  const Shape& shape = matmul.types[0].shape;
  const int batch_rank = matmul.As<op::Dot>()->lhs_batch.size();
  int64_t rows = 1;
  int64_t sharing_rows = 1;  // Those of one batch entry.
  int longest = dimensions[0];
  for (const int dimension : dimensions) {
    rows *= shape[dimension];
    if (dimension >= batch_rank) sharing_rows *= shape[longest = dimension];
  }

  const ReusedBytes reused = plan.softmax ? ReusedBytes{} : ReusedBy(plan.chain, longest);
  double room_bytes = machine.group_room_bytes;
  if (reused.weights <= room_bytes / 2)
    room_bytes = std::min(room_bytes, machine.vmem_tensor_room_bytes - reused.weights);
  const double sum_bytes = plan.softmax ? 1.0 * kBytesPerSum * ElementsOf(matmul) / rows : 0;
  double row_bytes = (wide_bytes + reused.tiled) / rows + sum_bytes;
  int64_t most_rows = CeilDiv(rows, machine.cores);
  std::optional<PositionMask> mask;
  if (plan.softmax) {
    const int64_t keys = plan.softmax->key_count();
    const auto row_bytes_with = [&](int64_t tile) {
      return wide_bytes / rows / keys * tile + sum_bytes;
    };
    int64_t most_keys = kMostKeys;
    while (most_keys > 2 * machine.vector.lanes &&
           row_bytes_with(std::min(most_keys, keys)) * std::min(kAmpleRows, sharing_rows) >
               room_bytes)
      most_keys /= 2;
    if (shape[longest] > kLeastMaskedTile && (mask = plan.softmax->MaskAlong(longest))) {
      const int64_t seen = MostKeysSeen(*mask, shape[longest], keys);
      const auto masked_tile = [&](int64_t extent) {
        return std::max(kLeastMaskedTile,
                        (seen < keys ? std::min(extent, seen) : extent) / kMaskedTilesAlongAxis);
      };
      most_keys = std::min(most_keys, masked_tile(keys));
      most_rows = std::min(most_rows, sharing_rows / shape[longest] * masked_tile(shape[longest]));
    }
    if (keys > most_keys)
      row_bytes = row_bytes_with(plan.key_tile = TileSize(keys, most_keys, machine.vector.lanes));
  }
  if (row_bytes > room_bytes) return std::nullopt;
  CutRows(plan, dimensions, std::min<double>(most_rows, room_bytes / row_bytes), machine);
  if (plan.axes.empty()) {
    // All rows fit, so only the keys need a loop.
    if (plan.key_tile == 0) return std::nullopt;
    plan.axes = {{shape[longest], shape[longest]}};
    plan.cut = {longest, kUnused};
  }
  plan.spare_bytes = machine.vmem_tensor_room_bytes - row_bytes * RowsOfTile(plan, rows);
  if (plan.key_tile > 0) FindVisibleKeys(plan, plan.cut[0] == longest ? mask : std::nullopt);
  return plan;
}

// In cycles,
//
//   gain = hbm(2 wide - visible repeated) + (1 - visible) matmuls - hidden - visible starts
//
//   wide     = the bytes that would be written to HBM between the kernels, and read again
//   visible  = the share of the scores that no mask hides
//   matmuls  = the MXUs' time for the whole chain
//   repeated = the bytes that are read by more than one turn, for each further one
//   hidden   = the copies that the MXUs' work would have covered: half of its time, and nothing
//              if a reduction stands between the matmuls
//   starts   = a copy's latency for each kernel of each turn
bool SavesTime(const GroupPlan& plan, const Machine& machine) {
  const Chain& chain = plan.chain;
  double repeated_bytes = 0;
  for (const TileSource& source :
       SourcesOf(plan.Requests(), [&](const Node& node) { return chain.Recomputes(node); })) {
    const auto& [value, cut] = source.request;
    double reads = 1;
    for (size_t axis = 0; axis < plan.axes.size(); ++axis) {
      if (cut[axis] == kUnused) reads *= CeilDiv(plan.axes[axis].extent, plan.axes[axis].tile);
    }
    repeated_bytes += (reads - 1) * value.type().bytes();
  }
  double macs = MacsOf(*chain.narrowing);
  for (const Node* matmul : chain.widening) macs += MacsOf(*matmul);
  const ArrayFormat format =
      ArrayFormatOf(chain.widening[0]->operands[0].element()).value_or(ArrayFormat::kBf16);
  const double peak = PeakMacsPerCycle(machine.mxu, format) * machine.mxu.count * machine.cores;
  const double matmuls = macs / peak;
  const double hidden = chain.Reduces() ? 0 : matmuls / 2;
  const double visible = VisibleShare(plan);
  const double key_tiles =
      plan.key_tile > 0 ? CeilDiv(plan.softmax->key_count(), plan.key_tile) : 1;
  const double starts = CeilDiv(TurnsOf(plan), machine.cores) * key_tiles *
                        (chain.widening.size() + 2) * machine.copy_latency_cycles;
  return machine.HbmCycles(2 * plan.wide_bytes - visible * repeated_bytes) +
             (1 - visible) * matmuls >
         hidden + visible * starts;
}

}  // namespace tpuvp::compiler::groups
