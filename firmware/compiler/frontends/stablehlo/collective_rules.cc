// Operations between chips. A program has one replica, and each chip is a partition.

#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/collectives.h"

namespace tpuvp::compiler::stablehlo {
namespace {

Groups Rows(const Call& call, std::string_view name) {
  const Attribute& table = call.Get(name);
  call.Require(table.kind == Attribute::Kind::kDense && table.dense_type.shape.size() == 2,
               "its chips must be listed in a dense matrix");
  const std::vector<int> chips = call.DimsIn(table);
  Groups rows;
  for (auto row = chips.begin(); row != chips.end(); row += rows.back().size()) {
    rows.emplace_back(row, row + table.dense_type.shape[1]);
  }
  return rows;
}

// Without a channel, the numbers are those of replicas: each chip is alone.
Groups GroupsOf(const Call& call, bool needs_global_ids) {
  const Groups listed = Rows(call, "replica_groups");
  const std::vector<int> everyone = Range(0, call.builder().limits().chips);
  const bool global_ids = call.Find("use_global_device_ids") != nullptr;
  if (call.Find("channel_handle") != nullptr) {
    return listed.empty() || (needs_global_ids && !global_ids) ? Groups{everyone} : listed;
  }
  call.Require(listed.empty() || listed == Groups{{0}}, "groups of chips need a channel_handle");
  Groups alone;
  for (const int chip : everyone) alone.push_back({chip});
  return alone;
}

// A collective treats each of its operands by itself.
Rule OnEach(std::string_view name, Tensor (*function)(const Call&, const Tensor&),
            Count regions = 0) {
  const auto build = [=](const Call& call) {
    Tensors results;
    for (const Tensor& operand : call.operands()) results.push_back(function(call, operand));
    return results;
  };
  return {name, AtLeast(1), build, regions};
}

Tensor AllReduceRule(const Call& call, const Tensor& x) {
  return AllReduce(x, GroupsOf(call, true), call.regions()[0]);
}

Tensor AllGatherRule(const Call& call, const Tensor& x) {
  return AllGather(x, call.Integer("all_gather_dim"), GroupsOf(call, true));
}

Tensor ReduceScatterRule(const Call& call, const Tensor& x) {
  return ReduceScatter(x, call.Integer("scatter_dimension"), GroupsOf(call, true),
                       call.regions()[0]);
}

Tensor AllToAllRule(const Call& call, const Tensor& x) {
  const Groups groups = GroupsOf(call, false);
  call.Require(call.Integer("split_count") == static_cast<int64_t>(groups[0].size()),
               "split_count must be the size of a group");
  return AllToAll(x, call.Integer("split_dimension"), call.Integer("concat_dimension"), groups);
}

Tensor PermuteRule(const Call& call, const Tensor& x) {
  call.Require(call.Find("channel_handle") != nullptr || call.builder().limits().chips == 1,
               "pairs of chips need a channel_handle");
  return CollectivePermute(x, Rows(call, "source_target_pairs"));
}

Tensor CollectiveBroadcastRule(const Call& call, const Tensor& x) {
  return CollectiveBroadcast(x, GroupsOf(call, false));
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
