#pragma once

#include <cstdint>

namespace tpuvp::compiler::transformer {

// The chips whose partition ids differ only in one digit.
struct Axis {
  int64_t stride = 1;
  int64_t size = 1;
};

// How a transformer is split over shards. The sizes are the digits of a partition id, slowest
// first, so the kinds that talk most have the nearest chips.
struct Plan {
  int64_t data = 1;
  int64_t fsdp = 1;
  int64_t pipeline = 1;
  int64_t expert = 1;
  int64_t tensor = 1;
  // The expert shards have tokens of their own, and send them to each other's experts. Their digit
  // then follows fsdp's. Otherwise they share tokens, and all else that tensor shards share.
  bool all_to_all = false;

  int64_t shard_count() const { return data * fsdp * pipeline * expert * tensor; }

  Axis tensor_axis() const { return {1, tensor}; }
  Axis expert_axis() const { return {all_to_all ? pipeline * tensor : tensor, expert}; }
  // These chips share a layer and its tokens: they split its heads, its MLP and its experts.
  Axis layer_axis() const { return {1, all_to_all ? tensor : expert * tensor}; }
  // Where there are fewer KV heads than those chips, consecutive ones have the same head.
  Axis kv_axis(int64_t kv_heads) const {
    const int64_t chips = layer_axis().size;
    return kv_heads < chips ? Axis{chips / kv_heads, kv_heads} : layer_axis();
  }
  Axis stage_axis() const { return {layer_axis().size, pipeline}; }
  // The stages share the embedding and the loss, which would otherwise slow the first and last.
  Axis vocabulary_axis() const { return {1, pipeline * layer_axis().size}; }
  Axis data_axis() const { return {shard_count() / data, data}; }
  Axis batch_axis() const {
    return {vocabulary_axis().size, shard_count() / vocabulary_axis().size};
  }
  // The shards of the batch that use the same part of a weight, and those of them that split it.
  Axis users_axis(bool of_experts) const {
    return of_experts ? Axis{pipeline * expert * tensor, data * fsdp} : batch_axis();
  }
  Axis fsdp_axis(bool of_experts) const {
    const Axis users = users_axis(of_experts);
    return {users.stride, fsdp > 1 ? users.size / data : 1};
  }
  // The shards that an all-to-all joins.
  int64_t senders() const { return all_to_all ? expert : 1; }
};

}  // namespace tpuvp::compiler::transformer
