#include "firmware/compiler/passes/layout/layouts.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <set>

#include "firmware/compiler/passes/estimates/fusion_cycles.h"
#include "firmware/compiler/passes/layout/positions.h"

namespace tpuvp::compiler {
namespace {

// The estimates are rough, so a chain must save this share of its kernels' time.
constexpr double kLeastSaving = 0.1;

// The dimension of each tensor that moves behind its others.
using MinorDimensions = std::map<Value, int>;

class LayoutChooser {
 public:
  LayoutChooser(Sequence& steps, const Machine& machine) : machine_(machine) {
    List(steps);
    for (size_t i = 0; i < kernels_.size(); ++i) Split(i);
  }

  void Run() {
    std::vector<std::pair<double, MinorDimensions>> candidates;
    for (MinorDimensions& chain : Chains()) {
      const double saving = SavingOf(chain);
      if (saving > 0) candidates.emplace_back(saving, std::move(chain));
    }
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
    for (const auto& [saving, chain] : candidates) {
      if (SavingOf(chain) <= 0) continue;
      chosen_.insert(chain.begin(), chain.end());
      for (const size_t i : KernelsOf(chain)) {
        *kernels_[i].fusion = LaidOut(kernels_[i], {});
        kernels_[i].cycles = KernelCycles(*kernels_[i].fusion, machine_);
      }
    }
  }

 private:
  struct Candidate {
    Fusion* fusion;
    // As it was at first, but with no axis that runs across a dimension's end.
    Fusion split;
    double cycles;
  };

  // The first of the values that Updates make of one tensor.
  Value TensorOf(Value value) const {
    const auto found = updated_.find(Underlying(value));
    return found == updated_.end() ? Underlying(value) : found->second;
  }

  void List(Sequence& steps) {
    for (Step& step : steps.steps) {
      const Node& node = step.node();
      if (step.kind == Step::Kind::kFusion) {
        kernels_.push_back({&step.fusion, step.fusion, KernelCycles(step.fusion, machine_)});
        if (node.As<op::Update>()) {
          updated_[step.value] = TensorOf(node.operands[0]);
        } else {
          for (const Output& output : step.fusion.outputs) users_[output.access.tensor];
        }
      } else if (node.As<op::Undefined>()) {
        users_[step.value];
      } else if (step.kind == Step::Kind::kNode) {
        for (const Value operand : node.operands) users_.erase(TensorOf(operand));
      } else {
        for (const Value read : step.fusion.TensorsRead()) users_.erase(TensorOf(read));
      }
      for (Sequence& region : step.regions) List(region);
    }
    for (const Value result : steps.region->results) users_.erase(TensorOf(result));
  }

  void Split(size_t kernel) {
    Fusion& fusion = kernels_[kernel].split;
    for (const Access* access : fusion.Accesses()) {
      const auto found = users_.find(TensorOf(access->tensor));
      if (found == users_.end()) continue;
      // A lookup's indexed axis must stay whole.
      if (fusion.AxesOf(Axis::Role::kIndexed).empty() &&
          SplitUntilPositioned(*access, found->first.shape(), fusion)) {
        found->second.push_back(kernel);
      } else {
        users_.erase(found);
      }
    }
  }

  // The axis that takes a position one step further, unless a window has two.
  static std::optional<int> AxisAlong(const Affine& position) {
    std::optional<int> found;
    for (const auto& [axis, step] : position.steps) {
      if (std::abs(step) != 1) continue;
      if (found) return std::nullopt;
      found = axis;
    }
    return found;
  }

  std::vector<MinorDimensions> Chains() const {
    std::map<Value, size_t> first_dimension;
    size_t dimensions = 0;
    for (const auto& [tensor, users] : users_)
      dimensions = (first_dimension[tensor] = dimensions) + tensor.shape().size();
    boost::disjoint_sets_with_storage<> sets(dimensions);
    for (const Candidate& kernel : kernels_) {
      std::map<int, size_t> dimension_along;
      for (const Access* access : kernel.split.Accesses()) {
        const auto found = first_dimension.find(TensorOf(access->tensor));
        if (found == first_dimension.end()) continue;
        size_t dimension = found->second;
        const Index index = PositionOf(*access, found->first.shape(), kernel.split).index.value();
        for (const Affine& position : index) {
          if (const std::optional<int> axis = AxisAlong(position))
            sets.union_set(dimension, dimension_along.try_emplace(*axis, dimension).first->second);
          ++dimension;
        }
      }
    }
    std::map<size_t, MinorDimensions> by_root;
    for (const auto& [tensor, first] : first_dimension) {
      for (size_t i = 0; i + 1 < tensor.shape().size(); ++i) {
        if (tensor.shape()[i] > 1) by_root[sets.find_set(first + i)][tensor] = i;
      }
    }
    std::vector<MinorDimensions> chains;
    for (auto& [root, chain] : by_root) chains.push_back(std::move(chain));
    return chains;
  }

  std::set<size_t> KernelsOf(const MinorDimensions& chain) const {
    std::set<size_t> kernels;
    for (const auto& [tensor, dimension] : chain)
      kernels.insert(users_.at(tensor).begin(), users_.at(tensor).end());
    return kernels;
  }

  // A tensor keeps the layout of the first chain that is chosen for it.
  Fusion LaidOut(const Candidate& kernel, const MinorDimensions& trial) const {
    Fusion fusion = kernel.split;
    for (Access* access : fusion.Accesses()) {
      const Value tensor = TensorOf(access->tensor);
      const MinorDimensions& minors = chosen_.count(tensor) != 0 ? chosen_ : trial;
      const auto found = minors.find(tensor);
      if (found == minors.end()) continue;
      Shape shape = tensor.shape();
      Index index = PositionOf(*access, shape, fusion).index.value();
      std::rotate(shape.begin() + found->second, shape.begin() + found->second + 1, shape.end());
      std::rotate(index.begin() + found->second, index.begin() + found->second + 1, index.end());
      access->element = Flatten(index, shape);
    }
    MergeAxes(fusion);
    return fusion;
  }

  // In cycles, or 0 if it is too little to trust.
  double SavingOf(const MinorDimensions& chain) const {
    double before = 0;
    double after = 0;
    for (const size_t i : KernelsOf(chain)) {
      const Fusion fusion = LaidOut(kernels_[i], chain);
      if (fusion.AxesOf(Axis::Role::kReduced).size() > kMaxReducedAxes) return 0;
      before += kernels_[i].cycles;
      after += KernelCycles(fusion, machine_);
    }
    return before - after >= kLeastSaving * before ? before - after : 0;
  }

  const Machine& machine_;
  std::vector<Candidate> kernels_;
  std::map<Value, Value> updated_;
  // The tensors whose layout is free, each with the kernels that read or write it.
  std::map<Value, std::vector<size_t>> users_;
  MinorDimensions chosen_;
};

}  // namespace

void ChooseLayouts(Sequence& steps, const Machine& machine) { LayoutChooser(steps, machine).Run(); }

}  // namespace tpuvp::compiler
