#include "firmware/compiler/passes/fusion/fuse.h"

#include <algorithm>

#include "firmware/compiler/kernels/machine.h"
#include "firmware/compiler/kernels/vector_program.h"
#include "firmware/compiler/passes/fusion/fusion_builder.h"
#include "firmware/compiler/passes/fusion/stored_values.h"
#include "support/input_error.h"

namespace tpuvp::compiler {
namespace {

// About the time that a small kernel adds to a program.
constexpr int64_t kSmallKernelCycles = 500;
constexpr int64_t kSmallTensorVectors = 64;
constexpr int64_t kShortRowVectors = 3;

bool RunsAsItStands(const Node& node) {
  return node.As<op::Parameter>() || node.As<op::Constant>() || node.As<op::Undefined>() ||
         HasIndexingKernel(node) || WorksInHbm(node) || node.As<op::While>() || node.As<op::Case>();
}

class Fuser {
 public:
  Fuser(const Graph& graph, const ScalarValues& scalars, const FusionPolicy& policy)
      : graph_(graph), stored_(graph.body, scalars, policy), context_{scalars, stored_, policy} {}

  // Storing a value changes what its operands' fusions share, so rounds repeat until none does.
  Sequence Run() {
    for (;;) {
      stored_.FindShared();
      stored_more_ = false;
      Sequence sequence = FuseRegion(graph_.body);
      if (!stored_more_) return sequence;
    }
  }

 private:
  // Backward, so that a value that a fusion needs stored is reached afterwards.
  Sequence FuseRegion(const Region& region) {
    Sequence sequence{&region, {}};
    for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
      AddStepsBackward(**node, sequence.steps);
    }
    std::reverse(sequence.steps.begin(), sequence.steps.end());
    return sequence;
  }

  void AddStepsBackward(const Node& node, std::vector<Step>& steps) {
    const ScalarValues& scalars = context_.scalars;
    for (size_t i = 0; i < node.types.size(); ++i) {
      const Value value = node.result(i);
      if (scalars.IsLoaded(value)) {
        steps.push_back({Step::Kind::kLoadScalar, value, Settle(LocateScalar, value)});
      } else if (scalars.InRegister(value) && stored_.IsStored(value)) {
        steps.push_back({Step::Kind::kFusion, value, Settle(BuildFusion, value)});
      }
    }
    const Value value = node.result();
    if (RunsAsItStands(node)) {
      Step step{Step::Kind::kNode, value};
      if (node.As<op::While>() || node.As<op::Case>()) {
        for (const Region& region : node.regions) step.regions.push_back(FuseRegion(region));
      }
      steps.push_back(std::move(step));
    } else if (scalars.IsComputed(value)) {
      steps.push_back({Step::Kind::kComputeScalar, value});
    } else if (stored_.IsStored(value)) {
      steps.push_back({Step::Kind::kFusion, value, Settle(BuildFusion, value)});
      if (!FitsOneCommand(steps.back().fusion)) {
        throw InputError(graph_.file, graph_.origins[node.origin].line,
                         "this reduction has too many operands or too long a body for one vector "
                         "program; reduce fewer tensors at a time");
      }
    }
  }

  Fusion Settle(FusionAttempt (*build)(Value, const FusionContext&), Value value) {
    for (;;) {
      FusionAttempt attempt = build(value, context_);
      if (attempt.fusion) return std::move(*attempt.fusion);
      stored_.Store(*attempt.obstacle);
      stored_more_ = true;
    }
  }

  const Graph& graph_;
  StoredValues stored_;
  FusionContext context_;
  bool stored_more_ = false;
};

}  // namespace

FusionPolicy FusionPolicyFor(const Machine& machine) {
  const VectorConfig& unit = machine.vector;
  FusionPolicy policy;
  policy.kernel_instructions = kSmallKernelCycles * unit.lanes * unit.sublanes * unit.alu_slots;
  policy.on_chip_bytes = machine.OnChipBytes();
  policy.small_bytes = kSmallTensorVectors * unit.lanes * unit.sublanes * sizeof(float);
  policy.short_row_elements = kShortRowVectors * unit.lanes + 1;
  policy.fuse_reductions = machine.policy.fuse_reductions;
  policy.has_tiled_layouts = !machine.policy.pack_vectors;
  return policy;
}

Sequence Fuse(const Graph& graph, const ScalarValues& scalars, const FusionPolicy& policy) {
  return Fuser(graph, scalars, policy).Run();
}

}  // namespace tpuvp::compiler
