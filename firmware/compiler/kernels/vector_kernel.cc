#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "firmware/compiler/kernels/kernels.h"
#include "firmware/compiler/kernels/transposed_halo.h"
#include "firmware/compiler/kernels/vector_commands.h"
#include "models/arch/isa/commands/vector.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr int kComputeStage = 1;
// A tile first grows until each operand's rows are this long.
constexpr int64_t kWantedRunBytes = 512;
// Breaks near ties toward smaller halos, whose bytes cost energy even where they cost no time.
constexpr double kHaloPenalty = 0.1;
// The estimates are rough, so transposing the inputs must bring the time below this share.
constexpr double kTransposingSaving = 0.9;
// Well below the most that one command may execute.
constexpr int64_t kMaxCommandCycles = 1 << 24;

bool Has(const std::vector<int>& axes, int axis) {
  return std::find(axes.begin(), axes.end(), axis) != axes.end();
}

// Grows a tile by doubling one axis at a time, and keeps the size at which the kernel is quickest.
class VectorTiler {
 public:
  VectorTiler(const Fusion& fusion, Emitter& emitter) : fusion_(fusion), emitter_(emitter) {
    const size_t rank = fusion.axes.size();
    for (const Access& input : fusion.inputs) tensors_.push_back(emitter.Bind(input, rank));
    for (const Output& output : fusion.outputs)
      tensors_.push_back(emitter.Bind(output.access, rank));
    cores_ = CoresFor(tensors_.back().space, emitter.machine());
    grid_.extents = grid_.tile = fusion.Extents();
    TransposeTo(std::nullopt);
    OrderAxes();
  }

  std::optional<Kernel> Lower() {
    std::vector<int> command_axes = fusion_.AxesOf(Axis::Role::kReduced);
    command_axes.insert(command_axes.end(), growing_.begin(), growing_.end());
    const VectorCommands commands(fusion_, emitter_.machine(), command_axes);
    if (!ChooseLanesAndTile(commands)) return std::nullopt;

    Pipeline pipeline(emitter_, grid_, cores_, 1);
    std::vector<Vector::Operand> operands;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      if (const std::optional<TransposedHalo>& transposed = transposed_[i]) {
        operands.push_back(transposed->Read(pipeline, emitter_, grid_.tile, kComputeStage));
      } else {
        operands.push_back(IsOutput(i) ? pipeline.Write(tensors_[i], kComputeStage, 1)
                                       : pipeline.Read(tensors_[i], kComputeStage));
      }
    }
    pipeline.Add(kComputeStage, Pipeline::Unit::kVector, 1,
                 commands.Emit(emitter_, grid_.tile, pipeline.TileAt(kComputeStage), operands));
    const std::string comment = grid_.extents.empty() ? "vector, one element"
                                                      : fmt::format("vector {} in tiles of {}",
                                                                    fmt::join(grid_.extents, "x"),
                                                                    fmt::join(grid_.tile, "x"));
    return Kernel{comment, pipeline.Finish(), cores_};
  }

 private:
  bool IsOutput(size_t tensor) const { return tensor >= fusion_.inputs.size(); }

  // Without an axis, the inputs are read as they lie.
  void TransposeTo(std::optional<int> lane_axis) {
    lane_axis_ = lane_axis;
    halos_.assign(tensors_.size(), std::nullopt);
    transposed_.assign(tensors_.size(), std::nullopt);
    for (size_t i = 0; !IsOutput(i); ++i) {
      std::optional<TransposedHalo>& transposed = transposed_[i];
      if (lane_axis) transposed = TransposedHalo::IfNeeded(tensors_[i], grid_.extents, *lane_axis);
      halos_[i] = transposed ? transposed->halo() : Halo::IfNeeded(tensors_[i], grid_.extents);
    }
  }

  bool HasWindows() const {
    return std::any_of(grid_.order.begin(), grid_.order.end(),
                       [this](int axis) { return OverlapsAlong(axis); });
  }

  // Each tensor's minor axis comes first, then the others in the largest tensor's order.
  void OrderAxes() {
    for (const Strided& tensor : tensors_) largest_first_.push_back(&tensor);
    const auto bytes = [this](const Strided* t) {
      return grid_.TileBytes(t->MinorFirst(), t->type);
    };
    std::stable_sort(largest_first_.begin(), largest_first_.end(),
                     [&](const Strided* a, const Strided* b) { return bytes(a) > bytes(b); });
    const auto add = [this](int axis) {
      if (!Has(grid_.order, axis)) grid_.order.push_back(axis);
    };
    for (const Strided* tensor : largest_first_) {
      if (const Layout layout = tensor->MinorFirst(); !layout.empty()) add(layout[0]);
    }
    for (const Strided* tensor : largest_first_) {
      for (const int axis : tensor->MinorFirst()) add(axis);
    }
    for (const int axis : grid_.order) {
      if (fusion_.axes[axis].role != Axis::Role::kParallel) continue;
      grid_.tile[axis] = 1;
      growing_.push_back(axis);
    }
  }

  bool OverlapsAlong(int axis) const {
    return std::any_of(halos_.begin(), halos_.end(), [axis](const std::optional<Halo>& halo) {
      return halo && halo->OverlapsAlong(axis);
    });
  }

  bool CanGrow(int axis) const {
    return Has(growing_, axis) && grid_.tile[axis] < grid_.extents[axis];
  }

  std::optional<int> AxisToGrow() const {
    for (const Strided* tensor : largest_first_) {
      int64_t run_bytes = BytesOf(tensor->type);
      for (const int axis : tensor->MinorFirst()) {
        run_bytes *= grid_.tile[axis];
        if (run_bytes >= kWantedRunBytes) break;
        if (CanGrow(axis)) return axis;
      }
    }
    if (lane_axis_ && CanGrow(*lane_axis_) &&
        grid_.tile[*lane_axis_] < emitter_.machine().vector.lanes * 3 / 4)
      return lane_axis_;
    // A square tile has the smallest halo.
    std::optional<int> shortest;
    for (const int axis : growing_) {
      if (CanGrow(axis) && OverlapsAlong(axis) &&
          (!shortest || grid_.tile[axis] < grid_.tile[*shortest])) {
        shortest = axis;
      }
    }
    if (shortest) return shortest;
    const auto found =
        std::find_if(growing_.begin(), growing_.end(), [this](int axis) { return CanGrow(axis); });
    return found == growing_.end() ? std::nullopt : std::optional(*found);
  }

  // Nothing if the tile is too large.
  std::optional<double> EstimateCycles(const VectorCommands& commands) const {
    const Machine& machine = emitter_.machine();
    const int busy_cores = std::min<int64_t>(cores_, grid_.Tiles());
    double first_load = 0;
    double load = 0;
    double halo_load = 0;
    double store = 0;
    double transposing = 0;
    int64_t ring_bytes = 0;
    std::vector<Vector::Operand> operands;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      const Strided& tensor = tensors_[i];
      operands.push_back({View{0, 0, tensor.view.strides}, tensor.type});
      if (const std::optional<Halo>& halo = halos_[i]) {
        operands.back().view = halo->InVmem(grid_.tile).view;
        ring_bytes += halo->RingBytes(grid_);
        const double cycles = halo->CopyCycles(machine, grid_.tile, busy_cores);
        first_load += cycles;
        load += cycles / grid_.Period(halo->Axes());
        halo_load += cycles / grid_.Period(halo->Axes());
        if (const std::optional<TransposedHalo>& transposed = transposed_[i]) {
          operands.back().view = transposed->InVmem(grid_.tile);
          ring_bytes += halo->TileBytes(grid_.tile);
          transposing += 1.0 * transposed->Cycles(machine, grid_.tile) / grid_.Period(halo->Axes());
        }
        continue;
      }
      if (tensor.space == MemorySpace::kVmem) continue;
      const Layout layout = tensor.MinorFirst();
      operands.back().view.strides = grid_.DenseStrides(layout, tensor.type);
      ring_bytes += grid_.RingBytes(layout, tensor.type);
      const double cycles = grid_.CopyCycles(machine, tensor, layout, busy_cores);
      (IsOutput(i) ? store : first_load) += cycles;
      if (!IsOutput(i)) load += cycles / grid_.Period(layout);
    }
    if (ring_bytes > machine.tile_room_bytes) return std::nullopt;
    const double compute = transposing + commands.Cycles(grid_.tile, operands);
    if (compute > kMaxCommandCycles &&
        grid_.Tiles() < ElementCount(grid_.extents) / ReducedElements()) {
      return std::nullopt;
    }
    const double latency = load + store > 0 ? machine.copy_latency_cycles : 0;
    const double step = std::max({load + store, compute, machine.vector_iteration_cycles,
                                  (latency + load + store + compute) * kRoundTripShare});
    return first_load + compute + store +
           (CeilDiv(grid_.Tiles(), cores_) - 1) * (step + halo_load * kHaloPenalty);
  }

  int64_t CopiedBytes() const {
    int64_t bytes = 0;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      if (halos_[i]) {
        bytes += halos_[i]->TileBytes(grid_.tile);
      } else if (tensors_[i].space != MemorySpace::kVmem) {
        bytes += grid_.TileBytes(tensors_[i].MinorFirst(), tensors_[i].type);
      }
    }
    return bytes;
  }

  int64_t ReducedElements() const {
    int64_t elements = 1;
    for (const int axis : fusion_.AxesOf(Axis::Role::kReduced)) elements *= grid_.extents[axis];
    return elements;
  }

  // Gives the kernel's cycles, which are infinite if no tile fits.
  double ChooseTile(const VectorCommands& commands) {
    for (const int axis : growing_) grid_.tile[axis] = 1;
    const VectorConfig& unit = emitter_.machine().vector;
    std::vector<int64_t> targets(grid_.tile.size(), 1);
    std::optional<std::vector<int64_t>> best;
    double fewest = std::numeric_limits<double>::infinity();
    double best_cycles = fewest;
    while (const std::optional<double> cycles = EstimateCycles(commands)) {
      // Larger tiles win near ties: they take fewer commands.
      if (*cycles <= fewest * 1.002) {
        best = grid_.tile;
        best_cycles = *cycles;
      }
      if (CopiedBytes() >= emitter_.machine().least_tiles_bytes || grid_.Tiles() <= cores_)
        fewest = std::min(fewest, *cycles);
      const std::optional<int> axis = AxisToGrow();
      if (!axis) break;
      const int64_t target = targets[*axis] *= 2;
      const int64_t vector_elements = unit.lanes * unit.sublanes;
      const int64_t multiple = target > 4 * vector_elements ? vector_elements
                               : target > unit.lanes        ? unit.lanes
                                                            : std::min(target, unit.sublanes);
      const int64_t extent = grid_.extents[*axis];
      grid_.tile[*axis] = BalancedTile(extent, CeilDiv(extent, target), multiple);
    }
    if (best) grid_.tile = *best;
    return best_cycles;
  }

  bool ChooseLanesAndTile(const VectorCommands& commands) {
    double fewest = ChooseTile(commands) * kTransposingSaving;
    // Only windows read an element often enough for transposing to pay.
    if (!HasWindows() || !fusion_.AxesOf(Axis::Role::kIndexed).empty())
      return std::isfinite(fewest);
    std::optional<int> best_axis;
    std::vector<int64_t> best_tile = grid_.tile;
    for (const int axis : growing_) {
      TransposeTo(axis);
      if (const double cycles = ChooseTile(commands); cycles < fewest) {
        fewest = cycles;
        best_axis = axis;
        best_tile = grid_.tile;
      }
    }
    TransposeTo(best_axis);
    grid_.tile = best_tile;
    return std::isfinite(fewest);
  }

  const Fusion& fusion_;
  Emitter& emitter_;
  std::vector<Strided> tensors_;                           // Inputs, then outputs.
  std::vector<std::optional<Halo>> halos_;                 // Likewise.
  std::vector<std::optional<TransposedHalo>> transposed_;  // Likewise.
  std::optional<int> lane_axis_;
  std::vector<const Strided*> largest_first_;
  int cores_;
  TileGrid grid_;
  // The parallel axes, in the order of the grid.
  std::vector<int> growing_;
};

}  // namespace

std::optional<Kernel> VectorKernel(const Fusion& fusion, Emitter& emitter) {
  return VectorTiler(fusion, emitter).Lower();
}

}  // namespace tpuvp::compiler
