// Operations between chips. A program has one replica, and each chip is a partition.

#include "firmware/compiler/frontends/stablehlo/replica_groups.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/collectives.h"

namespace tpuvp::compiler::stablehlo {
namespace {

// What the numbers in an operation's groups are, under StableHLO's names.
enum class GroupMode { kCrossReplica, kCrossPartition, kCrossReplicaAndPartition, kFlattenedIds };

// Channel 0 is no channel.
GroupMode ModeOfChannel(const Call& call) {
  const Attribute* channel = call.Find("channel_handle");
  if (channel == nullptr) return GroupMode::kCrossReplica;
  const Attribute* handle = FindKey(channel->items, "handle");
  const Dimensions id = handle != nullptr ? call.DimsIn(*handle) : Dimensions();
  call.Require(id.size() == 1, "channel_handle needs a handle");
  return id[0] > 0 ? GroupMode::kCrossPartition : GroupMode::kCrossReplica;
}

// For the operations that have use_global_device_ids.
GroupMode ModeOfIds(const Call& call) {
  const Attribute* flag = call.Find("use_global_device_ids");
  const bool global = flag != nullptr && flag->text != "false";
  if (ModeOfChannel(call) == GroupMode::kCrossPartition) {
    return global ? GroupMode::kFlattenedIds : GroupMode::kCrossReplicaAndPartition;
  }
  call.Require(!global, "use_global_device_ids needs a channel_handle above 0");
  return GroupMode::kCrossReplica;
}

constexpr const char* kNamesOtherReplicas =
    "it names replicas, and the program has only one; to name chips it needs a channel_handle "
    "above 0 "
    "and, where the operation has it, use_global_device_ids";

Groups GroupsOf(const Call& call, GroupMode mode) {
  const Groups listed = ListedGroups(call, "replica_groups");
  const std::vector<int> everyone = Range(0, call.builder().limits().chips);
  if (mode == GroupMode::kCrossPartition || mode == GroupMode::kFlattenedIds) {
    return listed.empty() ? Groups{everyone} : listed;
  }
  call.Require(listed.empty() || listed == Groups{{0}}, kNamesOtherReplicas);
  if (mode == GroupMode::kCrossReplicaAndPartition) return {everyone};
  Groups alone;
  for (const int chip : everyone) alone.push_back({chip});
  return alone;
}

// A collective treats each of its operands by itself.
Rule OnEach(std::string_view name, Tensor (*function)(const Call&, const Tensor&),
            Count regions = 0) {
  const auto build = [=](const Call& call) {
    Tensors results;
    const Tensors operands =
        call.regions().empty() ? call.operands() : call.PromotedOperands(0, call.operands().size());
    for (const Tensor& operand : operands) results.push_back(function(call, operand));
    return results;
  };
  return {name, AtLeast(1), build, regions};
}

Tensor AllReduceRule(const Call& call, const Tensor& x) {
  return AllReduce(x, GroupsOf(call, ModeOfIds(call)), call.regions()[0]);
}

Tensor AllGatherRule(const Call& call, const Tensor& x) {
  return AllGather(x, call.Integer("all_gather_dim"), GroupsOf(call, ModeOfIds(call)));
}

Tensor ReduceScatterRule(const Call& call, const Tensor& x) {
  return ReduceScatter(x, call.Integer("scatter_dimension"), GroupsOf(call, ModeOfIds(call)),
                       call.regions()[0]);
}

Tensor AllToAllRule(const Call& call, const Tensor& x) {
  const Groups groups = GroupsOf(call, ModeOfChannel(call));
  call.Require(call.Integer("split_count") == static_cast<int64_t>(groups[0].size()),
               "split_count must be the size of a group");
  return AllToAll(x, call.Integer("split_dimension"), call.Integer("concat_dimension"), groups);
}

Tensor PermuteRule(const Call& call, const Tensor& x) {
  const Groups pairs = ListedGroups(call, "source_target_pairs");
  if (ModeOfChannel(call) == GroupMode::kCrossPartition || pairs.empty())
    return CollectivePermute(x, pairs);
  call.Require(pairs == Groups{{0, 0}}, kNamesOtherReplicas);
  return x;
}

Tensor CollectiveBroadcastRule(const Call& call, const Tensor& x) {
  return CollectiveBroadcast(x, GroupsOf(call, ModeOfChannel(call)));
}

}  // namespace

std::vector<Rule> CollectiveRules() {
  using C = const Call&;
  return {
      {"partition_id", 0,
       [](C call) {
         return Tensors{{call.builder(), call.builder().PartitionId()}};
       }},
      {"replica_id", 0,
       [](C call) {
         return Tensors{Full(call.builder(), {ElementType::kU32, {}}, 0)};
       }},
      OnEach("all_reduce", AllReduceRule, 1),
      OnEach("all_gather", AllGatherRule),
      OnEach("reduce_scatter", ReduceScatterRule, 1),
      OnEach("all_to_all", AllToAllRule),
      OnEach("collective_permute", PermuteRule),
      OnEach("collective_broadcast", CollectiveBroadcastRule),
  };
}

}  // namespace tpuvp::compiler::stablehlo
