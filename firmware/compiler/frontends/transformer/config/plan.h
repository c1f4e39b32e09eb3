#pragma once

#include <cstdint>

namespace tpuvp::compiler::transformer {

// The chips whose partition ids differ only in one digit.
struct Axis {
  int64_t stride = 1;
  int64_t size = 1;
};

// How a transformer is split. The fields are the digits of a partition id, slowest first, so the
// kinds that talk most have the nearest chips.
struct Plan {
  int64_t data = 1;
  int64_t fsdp = 1;
  int64_t pipeline = 1;
  int64_t expert = 1;
  int64_t tensor = 1;

  Axis tensor_axis() const { return {1, tensor}; }
  Axis expert_axis() const { return {tensor, expert}; }
  // These chips share a layer and its tokens: they split its heads, its MLP and its experts.
  Axis layer_axis() const { return {1, expert * tensor}; }
  // Where there are fewer KV heads than those chips, consecutive ones have the same head.
  Axis kv_axis(int64_t kv_heads) const {
    const int64_t chips = layer_axis().size;
    return kv_heads < chips ? Axis{chips / kv_heads, kv_heads} : layer_axis();
  }
  Axis stage_axis() const { return {expert * tensor, pipeline}; }
  // The stages share the embedding and the loss, which would otherwise slow the first and last.
  Axis vocabulary_axis() const { return {1, pipeline * expert * tensor}; }
  Axis fsdp_axis() const { return {vocabulary_axis().size, fsdp}; }
  Axis data_axis() const { return {vocabulary_axis().size * fsdp, data}; }
  Axis batch_axis() const { return {vocabulary_axis().size, data * fsdp}; }
};

}  // namespace tpuvp::compiler::transformer
