#include "firmware/compiler/passes/fusion/siblings.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string>

#include "firmware/compiler/kernels/vector_program.h"

namespace tpuvp::compiler {
namespace {

// A kernel moves up by at most this many steps, since its outputs then live longer.
constexpr size_t kSiblingReach = 40;
// The tiles of all of them share VMEM.
constexpr size_t kMaxSiblingTensors = 12;

bool CanHaveSiblings(const Step& step) {
  const Fusion& fusion = step.fusion;
  // Copies and fills have one term, and leave the vector unit free.
  return step.kind == Step::Kind::kFusion && !step.node().As<op::Update>() && !fusion.product &&
         !fusion.scans && !fusion.ReducesInOrder() && fusion.terms.size() > 1 &&
         fusion.AxesOf(Axis::Role::kIndexed).empty();
}

// By step, if the access takes each element of its tensor once and in order.
std::optional<std::map<int64_t, int>> DenseAxes(const Access& access, const Fusion& fusion) {
  std::map<int64_t, int> axes;
  for (const auto& [axis, step] : access.element.steps) axes[step] = axis;
  int64_t elements = 1;
  for (const auto& [step, axis] : axes) {
    if (step != elements) return std::nullopt;
    elements *= fusion.axes[axis].extent;
  }
  const bool is_dense = axes.size() == fusion.axes.size() && access.borders.empty() &&
                        elements == ElementCount(access.tensor.shape());
  return is_dense ? std::optional(axes) : std::nullopt;
}

// Splits axes until both fusions take the same steps through a tensor. Gives the axis of `first`
// for each axis of `second`.
std::optional<std::vector<int>> AlignAxes(Fusion& first, const Access& in_first, Fusion& second,
                                          const Access& in_second) {
  for (int64_t step = 1; step < ElementCount(in_first.tensor.shape());) {
    const int a = DenseAxes(in_first, first)->at(step);
    const int b = DenseAxes(in_second, second)->at(step);
    const int64_t a_extent = first.axes[a].extent;
    const int64_t b_extent = second.axes[b].extent;
    if (a_extent == b_extent) {
      step *= a_extent;
    } else if (a_extent % b_extent == 0) {
      SplitAxis(first, {a, b_extent});
    } else if (b_extent % a_extent == 0) {
      SplitAxis(second, {b, a_extent});
    } else {
      return std::nullopt;
    }
  }
  std::vector<int> matches(second.axes.size());
  const std::map<int64_t, int> axes_of_first = *DenseAxes(in_first, first);
  for (const auto& [axis, step] : in_second.element.steps) matches[axis] = axes_of_first.at(step);
  return matches;
}

// Appends the work of a fusion whose axes are the same already.
class SiblingJoiner {
 public:
  SiblingJoiner(Fusion& first, const Fusion& second) : first_(first), second_(second) {}

  // Fails if the second needs an output of the first at some other position.
  bool Run() {
    for (const Term& term : second_.terms) {
      const std::optional<int> joined =
          term.kind == Term::Kind::kInput ? Read(second_.inputs[term.number]) : Add(Moved(term));
      if (!joined) return false;
      terms_.push_back(*joined);
    }
    for (Sweep sweep : second_.sweeps) {
      for (std::vector<int>* terms : {&sweep.accumulators, &sweep.starts, &sweep.updates})
        Renumber(*terms);
      first_.sweeps.push_back(std::move(sweep));
    }
    for (const Output& output : second_.outputs)
      first_.outputs.push_back({output.access, terms_[output.term]});
    first_.integers.insert(first_.integers.end(), second_.integers.begin(), second_.integers.end());
    return true;
  }

 private:
  int Add(Term term) {
    first_.terms.push_back(std::move(term));
    return first_.terms.size() - 1;
  }

  void Renumber(std::vector<int>& terms) const {
    for (int& term : terms) term = terms_[term];
  }

  Term Moved(Term term) const {
    Renumber(term.operands);
    if (term.kind == Term::Kind::kInteger) term.number += first_.integers.size();
    if (term.kind == Term::Kind::kAccumulator) term.number += first_.sweeps.size();
    return term;
  }

  std::optional<int> Read(const Access& access) {
    for (const Output& output : first_.outputs) {
      if (output.access.tensor != access.tensor) continue;
      if (output.access.Fields() != access.Fields() || !DenseAxes(access, first_))
        return std::nullopt;
      // The reader must see what the store keeps.
      const VectorOpInfo* rounding =
          FindVectorOp("v.round." + std::string(NameOf(access.tensor.element())));
      return rounding ? Add({Term::Kind::kApply, 0, rounding, {output.term}}) : output.term;
    }
    for (size_t i = 0; i < first_.terms.size(); ++i) {
      const Term& term = first_.terms[i];
      if (term.kind == Term::Kind::kInput && first_.inputs[term.number].Fields() == access.Fields())
        return i;
    }
    first_.inputs.push_back(access);
    return Add({Term::Kind::kInput, static_cast<uint32_t>(first_.inputs.size() - 1)});
  }

  Fusion& first_;
  const Fusion& second_;
  // For each term of the second, its place in the first.
  std::vector<int> terms_;
};

// `matches` has the axis of the first for each axis of the second.
std::optional<Fusion> JoinedAlong(Fusion first, Fusion second, const std::vector<int>& matches) {
  for (size_t axis = 0; axis < second.axes.size() && !second.sweeps.empty(); ++axis) {
    Axis::Role& role = first.axes[matches[axis]].role;
    if (!first.sweeps.empty() && role != second.axes[axis].role) return std::nullopt;
    role = second.axes[axis].role;
  }
  RenumberAxes(second, matches);
  if (!SiblingJoiner(first, second).Run()) return std::nullopt;
  MergeAxes(first);
  const bool fits = first.Accesses().size() <= kMaxSiblingTensors &&
                    first.AxesOf(Axis::Role::kReduced).size() <= kMaxReducedAxes &&
                    FitsOneCommand(first);
  return fits ? std::optional(std::move(first)) : std::nullopt;
}

std::optional<Fusion> JoinedByTensor(const Fusion& first, const Fusion& second,
                                     int64_t least_bytes) {
  const std::vector<const Access*> accesses = first.Accesses();
  for (size_t input = 0; input < second.inputs.size(); ++input) {
    const Access& read = second.inputs[input];
    if (read.tensor.type().bytes() <= least_bytes) continue;
    for (size_t access = 0; access < accesses.size(); ++access) {
      if (accesses[access]->tensor == read.tensor && DenseAxes(*accesses[access], first) &&
          DenseAxes(read, second)) {
        Fusion a = first;
        Fusion b = second;
        const std::optional<std::vector<int>> matches =
            AlignAxes(a, *a.Accesses()[access], b, b.inputs[input]);
        return matches ? JoinedAlong(std::move(a), std::move(b), *matches) : std::nullopt;
      }
    }
  }
  return std::nullopt;
}

std::optional<Fusion> JoinedByShape(const Fusion& first, const Fusion& second) {
  if (first.Extents() != second.Extents() || first.sweeps.empty() != second.sweeps.empty())
    return std::nullopt;
  std::vector<int> same(first.axes.size());
  std::iota(same.begin(), same.end(), 0);
  return JoinedAlong(first, second, same);
}

// As for the gradient of a bias: such a kernel takes little but the latency of its copies.
bool GivesSmallResults(const Fusion& fusion, const std::set<Value>& results, int64_t small_bytes) {
  return ElementCount(fusion.Extents()) * sizeof(float) <= static_cast<size_t>(small_bytes) &&
         std::all_of(fusion.outputs.begin(), fusion.outputs.end(), [&](const Output& output) {
           return results.count(output.access.tensor) != 0;
         });
}

// The tensors and scalars that a fusion needs.
std::vector<Value> NeedsOf(const Fusion& fusion) {
  std::vector<Value> needs = fusion.TensorsRead();
  const auto add_scalars = [&needs](const Affine& affine) {
    for (const auto& [scalar, factor] : affine.dynamic) needs.push_back(scalar);
  };
  for (const Access* access : fusion.Accesses()) add_scalars(access->element);
  for (const Affine& integer : fusion.integers) add_scalars(integer);
  return needs;
}

// `results` are the program's.
void Join(Sequence& sequence, const std::set<Value>& results, const FusionPolicy& policy) {
  std::vector<Step> steps;
  // The last step that gives each node's results, or loads them into registers.
  std::map<const Node*, size_t> ready_after;
  for (Step& step : sequence.steps) {
    for (Sequence& region : step.regions) Join(region, results, policy);
    size_t place = steps.size();
    if (CanHaveSiblings(step)) {
      place -= std::min(place, kSiblingReach);
      for (const Value need : NeedsOf(step.fusion)) place = std::max(place, ready_after[need.node]);
    }
    for (; place < steps.size(); ++place) {
      if (!CanHaveSiblings(steps[place])) continue;
      const Fusion& earlier = steps[place].fusion;
      const bool are_small = GivesSmallResults(earlier, results, policy.small_bytes) &&
                             GivesSmallResults(step.fusion, results, policy.small_bytes);
      std::optional<Fusion> joined =
          are_small ? JoinedByShape(earlier, step.fusion)
                    : JoinedByTensor(earlier, step.fusion,
                                     std::max(policy.on_chip_bytes, policy.small_bytes));
      if (!joined) continue;
      steps[place].fusion = std::move(*joined);
      break;
    }
    ready_after[&step.node()] = place;
    if (place == steps.size()) steps.push_back(std::move(step));
  }
  sequence.steps = std::move(steps);
}

}  // namespace

void JoinSiblings(Sequence& sequence, const FusionPolicy& policy) {
  std::set<Value> results;
  for (const Value result : sequence.region->results) results.insert(Underlying(result));
  Join(sequence, results, policy);
}

}  // namespace tpuvp::compiler
