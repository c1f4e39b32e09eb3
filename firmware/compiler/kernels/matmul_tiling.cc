#include "firmware/compiler/kernels/matmul_tiling.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "models/arch/isa/commands/vector.h"
#include "models/arch/timing/matmul_timing.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// Breaks near ties toward fewer, longer commands.
constexpr double kCommandPenaltyCycles = 1;

// Likewise toward fewer bytes, which cost energy and crowd out other kernels' copies.
constexpr double kTrafficPenalty = 0.04;
// More so for halos: tiles that part a window's taps each load the whole image.
constexpr double kHaloTrafficPenalty = 0.2;

// One way to cut a dimension.
struct Cut {
  std::vector<int64_t> tile;  // By the dimension's axes.
  int64_t size = 1;
  int64_t tiles = 1;
  int64_t blocks = 1;  // Over all tiles.
  int tiled_axes = 0;
  // Of a tile that the edge cuts short, and the share of tiles that are.
  int64_t edge_size = 0;
  double edge_share = 0;
};

// About a third more, but never skipping the cut into tiles of one unit.
int64_t MoreParts(int64_t parts, int64_t units) {
  const int64_t more = parts + std::max<int64_t>(1, parts / 3);
  return parts < units ? std::min(more, units) : more;
}

std::vector<Cut> CutsOf(const std::vector<int64_t>& extents, int64_t unit, int64_t block,
                        int64_t least) {
  const int64_t total = ElementCount(extents);
  std::vector<Cut> cuts;
  if (extents.empty()) cuts.emplace_back();
  int64_t inner = 1;
  for (size_t axis = 0; axis < extents.size(); inner *= extents[axis++]) {
    const int64_t extent = extents[axis];
    const int64_t multiple = unit / std::gcd(unit, inner);
    int64_t previous = 0;
    for (int64_t parts = 1; previous != (axis == 0 ? 1 : 2);
         parts = MoreParts(parts, CeilDiv(extent, multiple))) {
      const int64_t tile =
          std::max<int64_t>(BalancedTile(extent, parts, multiple), axis == 0 ? 1 : 2);
      if (inner * tile < std::min(least, total)) break;
      if (std::exchange(previous, tile) == tile) continue;
      Cut cut{std::vector<int64_t>(extents.size(), 1), inner * tile};
      std::copy_n(extents.begin(), axis, cut.tile.begin());
      cut.tile[axis] = tile;
      const int64_t outer = total / inner / extent;
      cut.tiles = outer * CeilDiv(extent, tile);
      cut.blocks = outer * (extent / tile * CeilDiv(cut.size, block) +
                            CeilDiv(extent % tile * inner, block));
      cut.tiled_axes = axis + (tile > 1 ? 1 : 0);
      cut.edge_size = extent % tile * inner;
      cut.edge_share = cut.edge_size > 0 ? 1.0 / CeilDiv(extent, tile) : 0;
      cuts.push_back(std::move(cut));
    }
  }
  return cuts;
}

class TilingSearch {
 public:
  TilingSearch(const MatmulProblem& problem, const Machine& machine)
      : problem_(problem), machine_(machine) {
    const MatmulLimits limits = LimitsOf(machine.mxu);
    limits_ = {1, limits.m, limits.n, limits.k};
    streamed_ = std::array{kM, kK, kN}[static_cast<size_t>(limits.streamed)];
    if (problem.most_block_k > 0 && !Streams(kK))
      limits_[kK] = std::min(limits_[kK], problem.most_block_k);
    grid_.extents = grid_.tile = problem.extents;
    for (int dimension = 0; dimension < kMatmulDimensions; ++dimension) {
      for (const int axis : problem.axes[dimension])
        extents_[dimension].push_back(problem.extents[axis]);
    }
  }

  // Tiles smaller than the array are tried only if no others fit.
  std::optional<MatmulTiling> Run() {
    for (int64_t least = ShortestHeldSide(); !best_ && least > 0; least /= 2) {
      for (int dimension = 0; dimension < kMatmulDimensions; ++dimension) {
        const int64_t unit = Streams(dimension) ? machine_.mxu.granule_rows : limits_[dimension];
        cuts_[dimension] =
            CutsOf(extents_[dimension], unit, limits_[dimension], dimension == kBatch ? 1 : least);
      }
      for (const auto& [inner, outer] : {std::pair(kN, kM), std::pair(kM, kN)}) {
        grid_.order.clear();
        for (const MatmulDimension dimension : {kK, inner, outer, kBatch}) {
          grid_.order.insert(grid_.order.end(), problem_.axes[dimension].begin(),
                             problem_.axes[dimension].end());
        }
        TryCuts(0);
      }
    }
    return best_;
  }

 private:
  bool Streams(int dimension) const { return dimension == streamed_; }

  int64_t ShortestHeldSide() const { return std::min({limits_[kM], limits_[kN], limits_[kK]}); }

  int64_t LeastParts(int64_t streamed) const {
    const int64_t rows =
        machine_.policy.stream_rows * (BytesOf(problem_.lhs.tensor.type) == 1 ? 2 : 1);
    return rows > 0 ? CeilDiv(streamed, rows) : 1;
  }

  void TryCuts(int dimension) {
    if (dimension == kMatmulDimensions) return Consider();
    for (const Cut& cut : cuts_[dimension]) {
      if (cut.size > machine_.tile_room_bytes) continue;
      chosen_[dimension] = &cut;
      for (size_t i = 0; i < cut.tile.size(); ++i)
        grid_.tile[problem_.axes[dimension][i]] = cut.tile[i];
      TryCuts(dimension + 1);
    }
  }

  bool FitsWeightFifo(int64_t staged_bytes) const {
    const MxuConfig& mxu = machine_.mxu;
    const int64_t tile_bytes = mxu.rows * mxu.cols * BytesOf(problem_.rhs.tensor.type);
    return mxu.weight_fifo_tiles == 0 ||
           staged_bytes <= mxu.weight_fifo_tiles * mxu.count * tile_bytes;
  }

  // For tiles that pass between the MXUs and the vector unit.
  int64_t BytesBetweenUnits(const Layout& layout, ElementType type) const {
    return problem_.overlaps_units ? grid_.RingBytes(layout, type) : grid_.TileBytes(layout, type);
  }

  bool Fits() const {
    const double output_elements =
        1.0 * chosen_[kBatch]->size * chosen_[kM]->size * chosen_[kN]->size;
    const auto fits_a_command = [this](int first, int second) {
      return chosen_[kBatch]->tiled_axes + chosen_[first]->tiled_axes +
                 chosen_[second]->tiled_axes <=
             kVectorAxes;
    };
    if (output_elements > machine_.tile_room_bytes || !fits_a_command(kM, kN) ||
        (problem_.lhs.is_converted() && !fits_a_command(kM, kK)) ||
        (problem_.rhs.is_converted() && !fits_a_command(kK, kN))) {
      return false;
    }
    const auto loaded_bytes = [this](const MatmulTensor& operand) {
      if (operand.halo) return operand.halo->RingBytes(grid_);
      return operand.staged ? grid_.RingBytes(*operand.staged, operand.tensor.type) : 0;
    };
    const auto ring_bytes = [&](const MatmulTensor& operand) {
      if (operand.is_converted()) {
        int64_t bytes = operand.sources.empty() ? loaded_bytes(operand) : 0;
        for (const MatmulTensor& source : operand.sources) bytes += loaded_bytes(source);
        return bytes + BytesBetweenUnits(*operand.staged, operand.mxu_type());
      }
      return loaded_bytes(operand) +
             (operand.halo ? grid_.RingBytes(*operand.staged, operand.tensor.type) : 0);
    };
    const MatmulTensor& output = problem_.output;
    const int64_t output_bytes = output.staged && chosen_[kK]->tiles > 1
                                     ? grid_.TileBytes(*output.staged, output.tensor.type)
                                     : ring_bytes(output);
    if (!FitsWeightFifo(ring_bytes(problem_.rhs))) return false;
    int64_t bytes = ring_bytes(problem_.lhs) + ring_bytes(problem_.rhs) +
                    (problem_.epilogue_cycles_per_element > 0
                         ? BytesBetweenUnits(problem_.accumulator, ElementType::kF32) + output_bytes
                         : grid_.RingBytes(problem_.accumulator, ElementType::kF32));
    for (const MatmulTensor& input : problem_.epilogue_inputs) bytes += loaded_bytes(input);
    return bytes <= machine_.tile_room_bytes;
  }

  // For a whole tile, with the streamed dimension of m or n in as many parts as suits the MXUs.
  double MxuCycles(ByMatmulDimension<int64_t>& best_block) const {
    const int64_t mxus = machine_.mxu.count;
    double fewest = std::numeric_limits<double>::infinity();
    for (int64_t parts = 1; parts <= mxus; parts *= 2) {
      ByMatmulDimension<int64_t> block;
      int64_t chains = 1;
      for (int dimension = 0; dimension < kMatmulDimensions; ++dimension) {
        const int64_t size = chosen_[dimension]->size;
        const bool parted = Streams(dimension) && dimension != kK;
        block[dimension] = std::min(
            limits_[dimension], BalancedTile(size, parted ? std::max(parts, LeastParts(size)) : 1,
                                             machine_.mxu.granule_rows));
        if (dimension != kK) chains *= CeilDiv(size, block[dimension]);
      }
      MatmulDescriptor command{};
      command.m = block[kM];
      command.n = block[kN];
      command.k = block[kK];
      command.lhs_type = problem_.lhs.mxu_type();
      command.rhs_type = problem_.rhs.mxu_type();
      command.f32_passes = problem_.f32_passes;
      const double interval =
          std::max<double>(TimeMatmul(machine_.mxu, command).IntervalCycles(),
                           machine_.command_issue_cycles * std::min(mxus, chains));
      const double cycles = CeilDiv(chains, mxus) * CeilDiv(chosen_[kK]->size, block[kK]) *
                            (interval + kCommandPenaltyCycles);
      if (cycles < fewest) {
        fewest = cycles;
        best_block = block;
      }
    }
    return fewest;
  }

  // Edge tiles are short, so the mean tile is this fraction of a whole one along a dimension.
  double MeanFraction(int dimension) const {
    const Cut& cut = *chosen_[dimension];
    return 1.0 * ElementCount(extents_[dimension]) / (cut.tiles * cut.size);
  }

  // Likewise for the array, which takes whole blocks along a dimension that it holds still.
  double MeanBlockFraction(int dimension) const {
    if (Streams(dimension)) return MeanFraction(dimension);
    const Cut& cut = *chosen_[dimension];
    return 1.0 * cut.blocks / (cut.tiles * CeilDiv(cut.size, limits_[dimension]));
  }

  // The MXUs' time on a mean tile, over that on a whole one. Where k streams, an edge tile's few
  // blocks of the result cannot be shared out any finer, so they may leave MXUs idle.
  double MeanTurnsFraction() const {
    const Cut& m = *chosen_[kM];
    const Cut& n = *chosen_[kN];
    const auto turns = [this](int64_t rows, int64_t cols) {
      const int64_t blocks = CeilDiv(rows, limits_[kM]) * CeilDiv(cols, limits_[kN]);
      return static_cast<double>(CeilDiv(chosen_[kBatch]->size * blocks, machine_.mxu.count));
    };
    const auto mean_along_n = [&](int64_t rows) {
      return (1 - n.edge_share) * turns(rows, n.size) + n.edge_share * turns(rows, n.edge_size);
    };
    return ((1 - m.edge_share) * mean_along_n(m.size) + m.edge_share * mean_along_n(m.edge_size)) /
           turns(m.size, n.size);
  }

  // What a mean tile of an operand costs, and once in how many steps.
  struct Supply {
    double period = 1;
    double copy = 0;
    double conversion = 0;
    // The part of that which is a copy within VMEM.
    double unfolding = 0;
  };

  Supply SupplyOf(const MatmulTensor& operand, int first, int second, int64_t steps,
                  int busy_cores) const {
    if (!operand.staged) return {static_cast<double>(steps)};
    const double fraction = MeanFraction(kBatch) * MeanFraction(first) * MeanFraction(second);
    const double elements =
        fraction * chosen_[kBatch]->size * chosen_[first]->size * chosen_[second]->size;
    const Layout& layout = *operand.staged;
    Supply supply{std::min<double>(steps, grid_.Period(layout)), 0,
                  elements * operand.conversion_cycles_per_element};
    if (!operand.sources.empty()) {
      for (const MatmulTensor& source : operand.sources)
        supply.copy += SupplyOf(source, first, second, steps, busy_cores).copy;
      return supply;
    }
    if (!operand.halo) {
      supply.copy = fraction * grid_.CopyCycles(machine_, operand.tensor, layout, busy_cores);
      return supply;
    }
    supply.copy = fraction * operand.halo->CopyCycles(machine_, grid_.tile, busy_cores);
    // A copy that unfolds the halo has the stage that a conversion would.
    if (!operand.is_converted()) {
      supply.conversion = supply.unfolding =
          fraction * grid_.CopyCycles(machine_, operand.halo->InVmem(grid_.tile), layout, 1);
    }
    return supply;
  }

  // Where k has several axes, as a window's taps make it, a short tile recurs. The next whole tile
  // must load while the MXUs take it. `copy` and `mxu` are the cycles of a mean step.
  double StallAtShortTile(double copy, double mxu) const {
    const Cut& k = *chosen_[kK];
    if (problem_.axes[kK].size() < 2 || k.edge_size == 0 || copy > mxu) return 0;
    const double whole_copy = machine_.copy_latency_cycles + copy / MeanFraction(kK);
    const double short_mxu = mxu / MeanFraction(kK) * k.edge_size / k.size;
    return k.edge_share * std::max(0.0, whole_copy - short_mxu);
  }

  // A step is one iteration of a core's loop, in which the MXUs take one tile. The inner operand is
  // the one whose tile changes more often. Then, in cycles,
  //
  //   total = fill + outer_steps step(inner and outer) + inner_steps step(inner)
  //           + reuse_steps step(nothing) + exposed_epilogues + stalls + drain
  //
  //   step(loaded) = max(compute, traffic, issue, round_trip / 2)
  //     compute    = the MXUs' time on a tile, and the conversion of what is loaded
  //     traffic    = the copies of what is loaded, and the step's share of the output's
  //     round_trip = a copy's latency + traffic + compute, which two slots hide once in two steps;
  //                  or likewise for the copy that unfolds a halo
  //
  //   fill              = the first tiles' copies and conversions, which nothing overlaps
  //   exposed_epilogues = what the vector unit cannot fit into its idle part of a step
  //   stalls            = the waits for a whole tile that follows a short one
  //   drain             = the last tile's matmul, epilogue and store
  double EstimateCycles(ByMatmulDimension<int64_t>& block) const {
    const int64_t chain = chosen_[kK]->tiles;
    const int64_t outputs = chosen_[kBatch]->tiles * chosen_[kM]->tiles * chosen_[kN]->tiles;
    const int busy_cores = std::min<int64_t>(problem_.cores, outputs);
    const int64_t own_outputs = CeilDiv(outputs, problem_.cores);
    const int64_t steps = own_outputs * chain;
    double mxu = MxuCycles(block);
    if (Streams(kK)) {
      mxu *= MeanBlockFraction(kBatch) * MeanBlockFraction(kK) * MeanTurnsFraction();
    } else {
      for (int dimension = 0; dimension < kMatmulDimensions; ++dimension)
        mxu *= MeanBlockFraction(dimension);
    }
    const double epilogue = problem_.epilogue_cycles_per_element * chosen_[kBatch]->size *
                            chosen_[kM]->size * chosen_[kN]->size;
    const double store = SupplyOf(problem_.output, kM, kN, steps, busy_cores).copy;
    double output_traffic = store;
    for (const MatmulTensor& input : problem_.epilogue_inputs)
      output_traffic += SupplyOf(input, kM, kN, steps, busy_cores).copy;

    const auto step_cycles = [&](const Supply& loaded) {
      const double compute =
          problem_.overlaps_units ? std::max(mxu, loaded.conversion) : mxu + loaded.conversion;
      const double traffic = loaded.copy + output_traffic / chain;
      const double round_trip =
          loaded.copy > 0 ? machine_.copy_latency_cycles + traffic + compute : 0;
      const double unfolding_trip =
          loaded.unfolding > 0 ? machine_.copy_latency_cycles + loaded.unfolding + mxu : 0;
      return std::max({compute, traffic, machine_.matmul_iteration_cycles,
                       std::max(round_trip, unfolding_trip) * kRoundTripShare}) +
             traffic * kTrafficPenalty;
    };
    Supply inner = SupplyOf(problem_.lhs, kM, kK, steps, busy_cores);
    Supply outer = SupplyOf(problem_.rhs, kK, kN, steps, busy_cores);
    if (std::tie(inner.period, inner.copy) > std::tie(outer.period, outer.copy))
      std::swap(inner, outer);
    const Supply inner_and_outer = {outer.period, inner.copy + outer.copy,
                                    inner.conversion + outer.conversion,
                                    inner.unfolding + outer.unfolding};
    const double outer_steps = steps / outer.period - 1;
    const double inner_steps = steps / inner.period - 1 - outer_steps;
    const double reuse_steps = steps - 1 - outer_steps - inner_steps;
    const double vector_idle =
        step_cycles(inner) - inner.conversion - (problem_.overlaps_units ? 0 : mxu);
    const double fill = inner_and_outer.copy + inner_and_outer.conversion;
    const double exposed_epilogues = (own_outputs - 1) * std::max(0.0, epilogue - vector_idle);
    const double stalls = (steps - 1) * StallAtShortTile(inner_and_outer.copy, mxu);
    return fill + stalls + outer_steps * step_cycles(inner_and_outer) +
           inner_steps * step_cycles(inner) + reuse_steps * step_cycles({}) + exposed_epilogues +
           mxu + epilogue + store;
  }

  // Whether the matrices are cut into smaller tiles than the schedule allows.
  bool IsCutTooFine() const {
    if (chosen_[kM]->tiles * chosen_[kN]->tiles <= problem_.cores && chosen_[kK]->tiles == 1)
      return false;
    int64_t bytes = 0;
    for (const MatmulTensor* operand : {&problem_.lhs, &problem_.rhs, &problem_.output}) {
      if (operand->staged) bytes += grid_.TileBytes(*operand->staged, operand->tensor.type);
    }
    return bytes < machine_.least_tiles_bytes;
  }

  double HaloPenaltyCycles() const {
    double cycles = 0;
    for (const MatmulTensor* operand : {&problem_.lhs, &problem_.rhs}) {
      if (!operand->halo) continue;
      cycles += operand->halo->CopyCycles(machine_, grid_.tile, 1) * grid_.Tiles() /
                grid_.Period(operand->halo->Axes());
    }
    return cycles * kHaloTrafficPenalty;
  }

  void Consider() {
    if (!Fits()) return;
    // An array that fills and drains for every command is kept to the fewest, whatever the copies
    // cost.
    double commands = 1;
    for (const Cut* cut : chosen_)
      commands *= machine_.mxu.weight_double_buffering ? 1 : cut->blocks;
    if (best_ && commands > std::get<0>(best_score_)) return;
    ByMatmulDimension<int64_t> block{};
    const double cycles = EstimateCycles(block) + HaloPenaltyCycles();
    const std::tuple score(commands, IsCutTooFine(), cycles);
    if (best_ && score >= best_score_) return;
    best_ = {grid_, block, cycles};
    best_score_ = score;
  }

  const MatmulProblem& problem_;
  const Machine& machine_;
  ByMatmulDimension<int64_t> limits_;
  MatmulDimension streamed_;
  ByMatmulDimension<std::vector<int64_t>> extents_;
  ByMatmulDimension<std::vector<Cut>> cuts_;
  ByMatmulDimension<const Cut*> chosen_{};
  TileGrid grid_;
  std::optional<MatmulTiling> best_;
  std::tuple<double, bool, double> best_score_;
};

}  // namespace

std::optional<MatmulTiling> ChooseMatmulTiling(const MatmulProblem& problem,
                                               const Machine& machine) {
  return TilingSearch(problem, machine).Run();
}

}  // namespace tpuvp::compiler
