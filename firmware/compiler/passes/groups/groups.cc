#include "firmware/compiler/passes/groups/groups.h"

#include <algorithm>
#include <map>

#include "firmware/compiler/passes/groups/group_plan.h"
#include "firmware/compiler/passes/groups/late_division.h"

namespace tpuvp::compiler {
namespace groups {
namespace {

// A plan, with the elementwise work and the transposes after its chain, which each turn also does.
struct Group {
  GroupPlan plan;
  std::unordered_set<const Node*> epilogue;
  Slicer::Request result;
};

// The cut of a node whose one operand of this size has `cut`.
std::optional<Cut> CutAfter(const Node& node, const Node& operand, const Cut& cut) {
  if (node.types.size() != 1 || node.As<op::Dot>() || node.As<op::Reduce>() ||
      ElementCount(node.types[0].shape) != ElementCount(operand.types[0].shape))
    return std::nullopt;
  Cut after(cut.size(), kUnused);
  for (size_t dimension = 0; dimension < node.types[0].shape.size(); ++dimension) {
    const int inner = OperandDimension(node, 0, dimension);
    const auto axis = std::find(cut.begin(), cut.end(), inner);
    if (inner >= 0 && axis != cut.end()) after[axis - cut.begin()] = dimension;
  }
  return OperandCut(node, 0, after) == cut ? std::optional(after) : std::nullopt;
}

Group WithEpilogue(GroupPlan plan, const NodeUsers& users,
                   const std::unordered_set<const Node*>& taken) {
  Slicer::Request result = {plan.chain.narrowing->result(), plan.cut};
  Group group{std::move(plan), {}, std::move(result)};
  for (auto& [value, cut] = group.result;;) {
    const Node* user = users.SoleUserOf(*value.node);
    if (user == nullptr || taken.count(user) != 0 ||
        BytesOf(user->types[0].element) > BytesOf(value.element()))
      break;
    const std::optional<Cut> after = CutAfter(*user, *value.node, cut);
    if (!after) break;
    group.epilogue.insert(user);
    group.result = {user->result(), *after};
  }
  return group;
}

// Those that the schedule allows and that pay, the widest first.
std::vector<GroupPlan> PlansOf(const Graph& graph, const NodeUsers& users, const Machine& machine) {
  std::vector<GroupPlan> plans;
  for (auto matmul = users.nodes().rbegin(); matmul != users.nodes().rend(); ++matmul) {
    if (!(*matmul)->As<op::Dot>()) continue;
    for (Chain& chain : ChainsEndingAt(**matmul, users)) {
      std::optional<GroupPlan> plan = PlanGroup(std::move(chain), machine);
      if (!plan) continue;
      const bool is_asked_for = graph.fuses_attention && plan->softmax;
      if ((is_asked_for || machine.FusesMatmuls()) &&
          (SavesTime(*plan, machine) || (is_asked_for && plan->key_tile > 0)))
        plans.push_back(std::move(*plan));
    }
  }
  std::stable_sort(plans.begin(), plans.end(), [](const GroupPlan& a, const GroupPlan& b) {
    return a.wide_bytes > b.wide_bytes;
  });
  return plans;
}

// By the node whose value each gives. Of chains that share a matmul, as attention does with its
// output projection, the wider one gets it.
std::map<const Node*, Group> ChooseGroups(const Graph& graph, const Machine& machine) {
  const NodeUsers users(graph.body);
  std::vector<GroupPlan> chosen;
  std::unordered_set<const Node*> taken;
  const auto is_taken = [&](const Node* node) { return taken.count(node) != 0; };
  for (GroupPlan& plan : PlansOf(graph, users, machine)) {
    const Chain& chain = plan.chain;
    if (is_taken(chain.narrowing) ||
        std::any_of(chain.between.begin(), chain.between.end(), is_taken))
      continue;
    taken.insert(chain.narrowing);
    taken.insert(chain.between.begin(), chain.between.end());
    chosen.push_back(std::move(plan));
  }
  std::map<const Node*, Group> groups;
  for (GroupPlan& plan : chosen) {
    Group group = WithEpilogue(std::move(plan), users, taken);
    taken.insert(group.epilogue.begin(), group.epilogue.end());
    groups.emplace(group.result.first.node, std::move(group));
  }
  return groups;
}

class GroupWriter {
 public:
  GroupWriter(const Group& group, GraphBuilder& builder)
      : group_(group), plan_(group.plan), builder_(builder) {}

  Value Write() {
    const std::vector<TileSource> sources = SourcesOf(plan_.Requests(), Recomputes());
    const std::vector<std::pair<Slicer::Request, Value>> held = HoldInvariants(sources);
    const auto& [result, result_cut] = group_.result;
    return TileLoop(builder_, result.type(), result_cut, plan_.axes,
                    [&](std::vector<Window> windows) {
                      const Value first_row = windows[0].start;
                      windows.emplace_back();
                      Slicer slicer(builder_, Recomputes(), windows);
                      for (const auto& [request, copy] : held) slicer.Replace(request, copy);
                      LoadReusedTiles(sources, slicer);
                      if (plan_.key_tile > 0)
                        slicer.Replace({plan_.chain.narrowing->result(), plan_.cut},
                                       SumOverKeys(slicer, first_row));
                      return slicer.TileOf(group_.result.first, group_.result.second);
                    });
  }

 private:
  Slicer::Recomputes Recomputes() const {
    return [this](const Node& node) {
      return group_.epilogue.count(&node) != 0 || plan_.chain.Recomputes(node);
    };
  }

  bool IsTurnInvariant(const Cut& cut) const {
    return std::all_of(cut.begin(), cut.end(), [](int dimension) { return dimension == kUnused; });
  }

  // Weights that are small enough load once, before the loop. Placement keeps such copies in VMEM.
  std::vector<std::pair<Slicer::Request, Value>> HoldInvariants(
      const std::vector<TileSource>& sources) const {
    std::vector<std::pair<Slicer::Request, Value>> held;
    int64_t spare_bytes = plan_.spare_bytes;
    builder_.ResumeOrigin(plan_.chain.widening[0]->origin);
    for (const TileSource& source : sources) {
      const Value value = source.request.first;
      if (!IsTurnInvariant(source.request.second) || value.type().bytes() > spare_bytes) continue;
      spare_bytes -= value.type().bytes();
      held.emplace_back(source.request, builder_.Copy(value));
    }
    return held;
  }

  // A tile that several kernels or all key tiles read loads once a turn.
  void LoadReusedTiles(const std::vector<TileSource>& sources, Slicer& slicer) const {
    for (const auto& [request, readers] : sources) {
      const auto& [value, cut] = request;
      if (IsTurnInvariant(cut) || cut.back() != kUnused || (readers == 1 && plan_.key_tile == 0))
        continue;
      builder_.ResumeOrigin(plan_.chain.widening[0]->origin);
      slicer.Replace(request, builder_.Barrier(slicer.TileOf(value, cut)));
    }
  }

  Value SumOverKeys(const Slicer& slicer, Value first_row) const {
    const Value row_tile = WithConstant(builder_, "v.div", first_row, plan_.axes[0].tile);
    return plan_.softmax->Emit(builder_, slicer, plan_.cut,
                               {plan_.key_tile, LookUp(builder_, plan_.first_key_tiles, row_tile),
                                LookUp(builder_, plan_.end_key_tiles, row_tile)});
  }

  const Group& group_;
  const GroupPlan& plan_;
  GraphBuilder& builder_;
};

}  // namespace
}  // namespace groups

Graph FormGroups(Graph graph, const Machine& machine) {
  if (graph.separate_origins || !(machine.FusesMatmuls() || graph.fuses_attention)) return graph;
  graph = groups::DivideBeforeSumming(std::move(graph), machine.OnChipBytes());
  const auto chosen = groups::ChooseGroups(graph, machine);
  if (chosen.empty()) return graph;
  return GraphBuilder::Rewrite(
      std::move(graph), [&](const Node& node, GraphBuilder& builder) -> std::optional<Value> {
        const auto found = chosen.find(&node);
        if (found == chosen.end()) return std::nullopt;
        return groups::GroupWriter(found->second, builder).Write();
      });
}

}  // namespace tpuvp::compiler
