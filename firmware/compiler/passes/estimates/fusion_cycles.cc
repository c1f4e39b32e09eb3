#include "firmware/compiler/passes/estimates/fusion_cycles.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "firmware/compiler/kernels/machine.h"
#include "models/arch/timing/matmul_timing.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

using Role = Axis::Role;

constexpr int64_t kTypicalTileSide = 4096;

// How many elements in a row an access takes along these axes, and how far apart such rows lie.
std::pair<int64_t, int64_t> RowAndPitch(const Access& access, const std::vector<int>& axes,
                                        const Fusion& fusion) {
  std::vector<std::pair<int64_t, int64_t>> steps_and_extents;
  for (const int axis : axes) {
    const int64_t step = std::abs(access.element.StepOf(axis));
    if (step != 0) steps_and_extents.emplace_back(step, fusion.axes[axis].extent);
  }
  std::sort(steps_and_extents.begin(), steps_and_extents.end());
  int64_t row = 1;
  for (const auto& [step, extent] : steps_and_extents) {
    if (step > row) return {row, step};
    row += step * (extent - 1);
  }
  return {row, row};
}

double PositionsAlong(const std::vector<int>& axes, const Fusion& fusion) {
  double positions = 1;
  for (const int axis : axes) positions *= fusion.axes[axis].extent;
  return positions;
}

// A matmul's tile takes the rows or the columns in their operand's order, so it reaches along an
// axis only after all of the nearer ones.
int64_t MatmulTileAlong(int axis, const Fusion& fusion) {
  const Role role = fusion.axes[axis].role;
  int64_t reach = kTypicalTileSide;
  if (role != Role::kRow && role != Role::kColumn) return reach;
  const Affine& operand = (role == Role::kRow ? fusion.product->lhs : fusion.product->rhs).element;
  for (const int other : fusion.AxesOf(role)) {
    if (std::abs(operand.StepOf(other)) < std::abs(operand.StepOf(axis)))
      reach /= fusion.axes[other].extent;
  }
  return std::max<int64_t>(reach, 1);
}

std::vector<int> AxesUsedBy(const Access& access) {
  std::vector<int> axes;
  for (const auto& [axis, step] : access.element.steps) axes.push_back(axis);
  return axes;
}

// With the axis across the lanes that suits them best.
double VectorCycles(const Fusion& fusion, const Machine& machine) {
  const VectorConfig& unit = machine.vector;
  std::vector<int> axes;
  for (size_t axis = 0; axis < fusion.axes.size(); ++axis) {
    if (fusion.axes[axis].role != Role::kContracted) axes.push_back(axis);
  }
  const double vectors = PositionsAlong(axes, fusion) / (unit.lanes * unit.sublanes);
  const double reduced = PositionsAlong(fusion.AxesOf(Role::kReduced), fusion);
  double fewest = std::numeric_limits<double>::infinity();
  for (const int lanes : axes) {
    const auto [extent, role] = fusion.axes[lanes];
    if (role == Role::kReduced && fusion.ReducesInOrder()) continue;
    double transposes = fusion.product && role == Role::kBatch ? 1 : 0;
    const auto add = [&](const Access& access) {
      transposes += std::abs(access.element.StepOf(lanes)) > 1 ? 1 : 0;
    };
    for (const Access& input : fusion.inputs) add(input);
    for (const Output& output : fusion.outputs) add(output.access);
    const double slots =
        std::max(1.0 * fusion.terms.size() / unit.alu_slots, transposes * unit.cross_lane_cycles);
    const double padded_vectors = vectors * RoundUp(extent, unit.lanes) / extent;
    const double sums_across_lanes =
        role == Role::kReduced ? vectors * unit.lanes / reduced * fusion.sweeps.size() : 0;
    fewest = std::min(fewest, padded_vectors * slots + sums_across_lanes * unit.cross_lane_cycles);
  }
  return fewest < std::numeric_limits<double>::infinity() ? fewest : 0;
}

// To lay an operand out as matrices: by copies, or by the vector unit if their rows would be tiny.
double UnfoldingCycles(const Access& operand, Role free, const Fusion& fusion,
                       const Machine& machine) {
  double elements = PositionsAlong(fusion.AxesOf(Role::kBatch), fusion);
  int64_t row = 1;
  for (const Role role : {free, Role::kContracted}) {
    elements *= PositionsAlong(fusion.AxesOf(role), fusion);
    row = std::max(row, RowAndPitch(operand, fusion.AxesOf(role), fusion).first);
  }
  const int64_t bytes = BytesOf(operand.tensor.element());
  return std::min(
      machine.CopyCycles(MemorySpace::kVmem, elements * bytes, row * bytes, row * bytes, 1),
      elements / machine.vector.strided_elements_per_cycle);
}

double MatmulCycles(const Fusion& fusion, const Machine& machine) {
  const ArrayFormat format =
      machine.mxu.Has(ArrayFormat::kBf16) ? ArrayFormat::kBf16 : ArrayFormat::kInt8;
  double macs = 1;
  for (const Axis& axis : fusion.axes) macs *= axis.extent;
  return std::max(macs / (PeakMacsPerCycle(machine.mxu, format) * machine.mxu.count),
                  UnfoldingCycles(fusion.product->lhs, Role::kRow, fusion, machine) +
                      UnfoldingCycles(fusion.product->rhs, Role::kColumn, fusion, machine));
}

}  // namespace

double BytesTaken(const Access& access, const Fusion& fusion) {
  return std::min<double>(access.tensor.type().bytes(), PositionsAlong(AxesUsedBy(access), fusion) *
                                                            BytesOf(access.tensor.element()));
}

double HbmCycles(const Access& access, const Fusion& fusion, const Machine& machine) {
  const std::vector<int> axes = AxesUsedBy(access);
  auto [row, pitch] = RowAndPitch(access, axes, fusion);
  for (const int axis : axes) {
    if (!fusion.product || access.element.StepOf(axis) != 1) continue;
    const int64_t reach = MatmulTileAlong(axis, fusion);
    if (reach < fusion.axes[axis].extent && reach < row) pitch = std::exchange(row, reach);
  }
  const int64_t element_bytes = BytesOf(access.tensor.element());
  return machine.CopyCycles(MemorySpace::kHbm, BytesTaken(access, fusion) / machine.cores,
                            row * element_bytes, pitch * element_bytes, machine.cores);
}

double ComputeCycles(const Fusion& fusion, const Machine& machine) {
  const double matmul = fusion.product ? MatmulCycles(fusion, machine) : 0;
  return std::max(matmul, VectorCycles(fusion, machine)) / machine.cores;
}

double KernelCycles(const Fusion& fusion, const Machine& machine) {
  double memory = 0;
  for (const Access* access : fusion.Accesses()) memory += HbmCycles(*access, fusion, machine);
  return machine.copy_latency_cycles + std::max(memory, ComputeCycles(fusion, machine));
}

}  // namespace tpuvp::compiler
