#include "firmware/compiler/ir/fusion/fusion.h"

#include <algorithm>

namespace tpuvp::compiler {
namespace {

std::vector<Producer*> ProducersOf(Fusion& fusion) {
  std::vector<Producer*> producers;
  for (size_t operand = 0; fusion.product && operand < 2; ++operand) {
    if (auto& producer = fusion.product->producers[operand]) producers.push_back(&*producer);
  }
  return producers;
}

bool CanMerge(const Fusion& fusion, const std::vector<Affine*>& affines, int outer, int inner) {
  const Axis::Role role = fusion.axes[inner].role;
  if (outer == inner || fusion.axes[outer].role != role) return false;
  if (role == Axis::Role::kReduced && fusion.ReducesInOrder()) {
    const std::vector<int> reduced = fusion.AxesOf(role);
    const auto place = std::find(reduced.begin(), reduced.end(), inner);
    if (place == reduced.begin() || place[-1] != outer) return false;
  }
  return std::all_of(affines.begin(), affines.end(), [&](const Affine* affine) {
    return affine->StepOf(outer) == affine->StepOf(inner) * fusion.axes[inner].extent;
  });
}

bool MergeOnePair(Fusion& fusion, const std::vector<Affine*>& affines) {
  const int rank = fusion.axes.size();
  for (int outer = 0; outer < rank; ++outer) {
    for (int inner = 0; inner < rank; ++inner) {
      if (!CanMerge(fusion, affines, outer, inner)) continue;
      fusion.axes[inner].extent *= fusion.axes[outer].extent;
      RemoveAxis(fusion, outer);
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<int64_t> Fusion::Extents() const {
  std::vector<int64_t> extents;
  for (const Axis& axis : axes) extents.push_back(axis.extent);
  return extents;
}

std::vector<int> Fusion::AxesOf(Axis::Role role) const {
  std::vector<int> found;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].role == role) found.push_back(axis);
  }
  return found;
}

bool Fusion::ReducesInOrder() const {
  return std::any_of(sweeps.begin(), sweeps.end(),
                     [](const Sweep& sweep) { return sweep.cross_lane == nullptr; });
}

bool Fusion::HasMacs() const {
  return product || std::any_of(terms.begin(), terms.end(), [](const Term& term) {
           return term.instruction != nullptr && CountsMacs(term.instruction->code);
         });
}

std::vector<Value> Fusion::TensorsRead() const {
  std::vector<Value> tensors;
  const std::vector<const Access*> accesses = Accesses();
  for (size_t i = 0; i < accesses.size(); ++i) {
    const bool is_output = i >= inputs.size() && i < inputs.size() + outputs.size();
    if (!is_output) tensors.push_back(accesses[i]->tensor);
  }
  return tensors;
}

int AddTerm(Term term, Fusion& fusion) {
  fusion.terms.push_back(std::move(term));
  return static_cast<int>(fusion.terms.size()) - 1;
}

int AddInputTerm(Access input, Fusion& fusion) {
  fusion.inputs.push_back(std::move(input));
  return AddTerm({Term::Kind::kInput, static_cast<uint32_t>(fusion.inputs.size() - 1)}, fusion);
}

int AddIntegerTerm(Affine integer, Fusion& fusion) {
  fusion.integers.push_back(std::move(integer));
  return AddTerm({Term::Kind::kInteger, static_cast<uint32_t>(fusion.integers.size() - 1)}, fusion);
}

int AddLaneTerm(std::string_view mnemonic, std::vector<int> operands, Fusion& fusion) {
  if (mnemonic == "v.move") return operands[0];
  return AddTerm({Term::Kind::kApply, 0, FindVectorOp(mnemonic), std::move(operands)}, fusion);
}

std::vector<int> AddRegionTerms(const Region& region, const std::vector<int>& arguments,
                                Fusion& fusion) {
  std::map<Value, int> terms;
  for (size_t i = 0; i < arguments.size(); ++i) terms[region.parameters[i]] = arguments[i];
  for (const auto& node : region.nodes) {
    if (const auto* splat = node->As<op::Splat>()) {
      terms[node->result()] = AddTerm({Term::Kind::kConstant, splat->lane_bits}, fusion);
    } else if (const auto* lane = node->As<op::Lane>()) {
      std::vector<int> operands;
      for (const Value operand : node->operands) operands.push_back(terms.at(operand));
      terms[node->result()] = AddLaneTerm(lane->instruction->mnemonic, std::move(operands), fusion);
    }
  }
  std::vector<int> results;
  for (const Value result : region.results) results.push_back(terms.at(result));
  return results;
}

std::vector<Access*> Fusion::Accesses() {
  std::vector<Access*> accesses;
  for (Access& input : inputs) accesses.push_back(&input);
  for (Output& output : outputs) accesses.push_back(&output.access);
  if (product) accesses.insert(accesses.end(), {&product->lhs, &product->rhs});
  for (Producer* producer : ProducersOf(*this)) {
    for (Access& input : producer->further_inputs) accesses.push_back(&input);
  }
  return accesses;
}

std::vector<const Access*> Fusion::Accesses() const {
  const std::vector<Access*> accesses = const_cast<Fusion*>(this)->Accesses();
  return {accesses.begin(), accesses.end()};
}

void RenumberAxes(Fusion& fusion, const std::vector<int>& places) {
  const std::vector<Axis> axes = fusion.axes;
  for (size_t axis = 0; axis < axes.size(); ++axis) fusion.axes[places[axis]] = axes[axis];
  for (Affine* affine : AffinesOf(fusion)) {
    std::map<int, int64_t> steps;
    for (const auto& [axis, step] : affine->steps) steps[places[axis]] = step;
    affine->steps = std::move(steps);
  }
}

void SplitAxis(Fusion& fusion, const AxisSplit& split) {
  const auto [outer, inner_extent] = split;
  fusion.axes[outer].extent /= inner_extent;
  fusion.axes.insert(fusion.axes.begin() + outer + 1, {inner_extent, fusion.axes[outer].role});
  for (Affine* affine : AffinesOf(fusion)) {
    std::map<int, int64_t> steps;
    for (const auto& [axis, step] : affine->steps) {
      if (axis == outer) steps[outer] = step * inner_extent;
      steps[axis >= outer ? axis + 1 : axis] = step;
    }
    affine->steps = std::move(steps);
  }
}

Fusion ProducerFusion(const Fusion& fusion, int operand) {
  const Producer& producer = *fusion.product->producers[operand];
  Fusion own;
  own.axes = fusion.axes;
  own.inputs = producer.further_inputs;
  own.inputs.insert(own.inputs.begin(), operand == 0 ? fusion.product->lhs : fusion.product->rhs);
  own.integers = producer.integers;
  own.terms = producer.terms;
  own.outputs.push_back({{}, producer.result});
  return own;
}

std::vector<Affine*> AffinesOf(Fusion& fusion) {
  std::vector<Affine*> affines;
  for (Affine& integer : fusion.integers) affines.push_back(&integer);
  for (Producer* producer : ProducersOf(fusion)) {
    for (Affine& integer : producer->integers) affines.push_back(&integer);
  }
  for (Access* access : fusion.Accesses()) {
    affines.push_back(&access->element);
    for (Border& border : access->borders) affines.push_back(&border.position);
  }
  return affines;
}

ElementRange RangeOf(const Access& access, const std::vector<int64_t>& extents) {
  Affine element = access.element;
  int64_t bordered = 0;
  // Nothing beyond a border is read.
  for (const Border& border : access.borders) {
    const auto [axis, step] = *border.position.steps.begin();
    const int64_t stride = element.StepOf(axis) / step;
    element.Add(border.position, -stride);
    element.constant += std::min<int64_t>(0, stride * (border.size - 1));
    bordered += std::abs(stride) * (border.size - 1);
  }
  ElementRange range{element.constant, element.constant + bordered};
  for (const auto& [axis, step] : element.steps)
    (step < 0 ? range.first : range.last) += step * (extents[axis] - 1);
  return range;
}

void RemoveAxis(Fusion& fusion, int removed) {
  fusion.axes.erase(fusion.axes.begin() + removed);
  for (Affine* affine : AffinesOf(fusion)) {
    std::map<int, int64_t> steps;
    for (const auto& [axis, step] : affine->steps) {
      if (axis != removed) steps[axis > removed ? axis - 1 : axis] = step;
    }
    affine->steps = std::move(steps);
  }
}

void MergeAxes(Fusion& fusion) {
  const std::vector<Affine*> affines = AffinesOf(fusion);
  while (MergeOnePair(fusion, affines)) {
  }
}

}  // namespace tpuvp::compiler
