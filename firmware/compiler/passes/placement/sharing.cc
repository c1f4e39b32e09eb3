#include "firmware/compiler/passes/placement/sharing.h"

#include <algorithm>

#include "firmware/compiler/kernels/vector_commands.h"
#include "firmware/compiler/passes/estimates/fusion_cycles.h"

namespace tpuvp::compiler {

bool IsCheapToRepeat(const Step& step, const Machine& machine) {
  const Fusion& fusion = step.fusion;
  if (HasIndexingKernel(step.node()) || fusion.HasMacs() || fusion.outputs.size() > 1) return false;
  if (step.kind == Step::Kind::kNode) return true;
  // A plain copy costs each core no more than reading its result would.
  if (fusion.terms.size() == 1 && fusion.terms[0].kind == Term::Kind::kInput &&
      fusion.outputs[0].access.tensor.node->As<op::Lane>())
    return true;
  const double elements = ElementCount(fusion.Extents());
  const double load = machine.HbmCycles(elements * sizeof(float) * machine.cores);
  return std::max(load, CyclesPerElement(fusion, machine) * elements) / 2 <
         machine.copy_latency_cycles;
}

std::optional<int> HalvingAxis(const Fusion& fusion, const Machine& machine) {
  const std::map<int, int64_t>& steps = fusion.outputs[0].access.element.steps;
  const auto major = std::max_element(
      steps.begin(), steps.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  if (major == steps.end()) return std::nullopt;
  const int axis = major->first;
  if (fusion.axes[axis].role == Axis::Role::kReduced || fusion.axes[axis].extent % 2 != 0)
    return std::nullopt;

  double parted_bytes = 0;
  double repeated_bytes = 0;  // Both cores read these, as they do a matmul's weights.
  for (const Access* access : fusion.Accesses()) {
    for (const Border& border : access->borders) {
      if (border.position.StepOf(axis) != 0) return std::nullopt;
    }
    (access->element.StepOf(axis) != 0 ? parted_bytes : repeated_bytes) +=
        BytesTaken(*access, fusion);
  }
  const bool is_hidden = machine.HbmCycles(2 * repeated_bytes) <= ComputeCycles(fusion, machine);
  return is_hidden || repeated_bytes <= parted_bytes ? std::optional(axis) : std::nullopt;
}

bool KeepsToHalves(const Access& access, const Fusion& fusion, int axis) {
  const int64_t elements = ElementCount(access.tensor.shape());
  std::vector<int64_t> extents = fusion.Extents();
  if (!access.element.dynamic.empty() || access.element.StepOf(axis) * extents[axis] != elements)
    return false;
  extents[axis] /= 2;
  return RangeOf(access, extents).last < elements / 2;
}

Fusion HalfOf(Fusion fusion, int axis, Value core, const std::function<bool(Value)>& is_halved) {
  const int64_t half = fusion.axes[axis].extent /= 2;
  for (Affine* affine : AffinesOf(fusion)) {
    if (const int64_t step = affine->StepOf(axis)) affine->dynamic[core] = step * half;
  }
  for (Access* access : fusion.Accesses()) {
    if (is_halved(access->tensor)) access->element.dynamic.erase(core);
  }
  if (half == 1) RemoveAxis(fusion, axis);
  return fusion;
}

}  // namespace tpuvp::compiler
