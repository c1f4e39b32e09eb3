#include "firmware/compiler/passes/fusion/schedule.h"

#include <algorithm>

#include "firmware/compiler/passes/fusion/fusion_builder.h"
#include "firmware/compiler/passes/fusion/stored_values.h"
#include "firmware/compiler/passes/fusion/vector_program.h"
#include "support/input_error.h"

namespace tpuvp::compiler {
namespace {

bool RunsAsItStands(const Node& node) {
  return node.As<op::Parameter>() || node.As<op::Constant>() || node.As<op::Undefined>() ||
         node.As<op::Gather>() || node.As<op::Collective>() || node.As<op::While>() ||
         node.As<op::Case>();
}

class Scheduler {
 public:
  Scheduler(const Graph& graph, const ScalarValues& scalars, const FusionPolicy& policy)
      : graph_(graph), stored_(graph.body, scalars, policy), context_{scalars, stored_, policy} {}

  // Storing a value changes what its operands' fusions share, so rounds repeat until none does.
  Schedule Run() {
    for (;;) {
      stored_.FindShared();
      stored_more_ = false;
      Schedule schedule = ScheduleRegion(graph_.body);
      if (!stored_more_) return schedule;
    }
  }

 private:
  // Backward, so that a value that a fusion needs stored is reached afterwards.
  Schedule ScheduleRegion(const Region& region) {
    Schedule schedule{&region, {}};
    for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
      AddStepsBackward(**node, schedule.steps);
    }
    std::reverse(schedule.steps.begin(), schedule.steps.end());
    return schedule;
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
        for (const Region& region : node.regions) step.regions.push_back(ScheduleRegion(region));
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

Schedule Fuse(const Graph& graph, const ScalarValues& scalars, const FusionPolicy& policy) {
  return Scheduler(graph, scalars, policy).Run();
}

}  // namespace tpuvp::compiler
