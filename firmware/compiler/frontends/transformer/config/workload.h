#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "firmware/compiler/frontends/transformer/config/plan.h"
#include "firmware/compiler/frontends/transformer/config/quantisation.h"
#include "models/arch/numerics/element_type.h"
#include "models/arch/program/defines.h"

namespace tpuvp::compiler::transformer {

inline constexpr int64_t kMaxLayers = 1024;

enum class Phase : uint8_t { kPrefill, kDecode, kLora, kTrain };
// What the backward pass finds kept, besides each layer's input.
enum class Remat : uint8_t { kFull, kKeepQkv, kKeepProjections };
// What gives each expert its number of tokens. Without values, the router cannot.
enum class Routing : uint8_t { kRouter, kStated };

// Chips, or the shards that they are split into.
struct Pod {
  int count = 1;
  // Of each.
  int cores = 1;
  int64_t hbm_bytes = 0;
  // What the tensors of a fused kernel may take of a core's VMEM.
  int64_t tile_bytes = 0;
};

// What to do with a transformer. docs/reference/transformers.md describes each field's define.
struct Workload {
  Phase phase = Phase::kPrefill;
  ElementType element = ElementType::kBf16;
  ElementType cache_element = ElementType::kBf16;
  // In place of the file's.
  std::optional<WeightFormat> weight_format;
  Pod shards;
  Plan plan;
  int64_t batch = 0;
  // Of one shard of the batch axis.
  int64_t microbatch = 0;
  // No define or pipeline sets it, so HBM does.
  bool microbatch_may_grow = false;
  int64_t tokens = 0;
  std::optional<int64_t> layers;
  std::optional<int64_t> query_block;
  Routing routing = Routing::kRouter;
  double skew = 0;
  int64_t seed = 0;
  int64_t rank = 0;
  Remat remat = Remat::kFull;
  double weight_decay = 0;

  bool trains() const { return phase == Phase::kLora || phase == Phase::kTrain; }
  // The sequences of one shard.
  int64_t own_batch() const { return batch / plan.batch_axis().size; }
  int64_t microbatch_count() const { return own_batch() / microbatch; }
};

// Throws InputError, which names the model's file.
Workload WorkloadOf(const Defines& defines, const std::string& file, const Pod& chips,
                    Routing routing);

// "decode, batch 8, 1024 tokens", and the split unless it is all tensor.
std::string WorkloadText(const Workload& workload);

}  // namespace tpuvp::compiler::transformer
