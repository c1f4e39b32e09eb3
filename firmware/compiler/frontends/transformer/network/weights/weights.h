#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/transformer/network/shard.h"

// Which weights a model has, and how chips and checkpoints hold them.

namespace tpuvp::compiler::transformer {

struct Weight {
  enum class Role : uint8_t {
    kMatrix,  // [inputs, outputs], or [expert, inputs, outputs]. It may be quantised.
    kRouter,  // [inputs, outputs]
    kTable,   // [word, width]
    kGains,   // Of a norm.
    kBias,    // Named after its matrix, as "q_bias".
    kSinks,   // One for each head.
    kUntrained,
    kFactor,  // Of LoRA.
  };

  std::string name;
  Role role = Role::kMatrix;
  Shape shape;
  Cuts cuts;
  // Chips that have the same part use it for different work, so its gradient is the sum of theirs.
  bool works_apart = true;
  // Its outputs are heads that RoPE turns.
  bool turns = false;
  // If it shares a checkpoint's tensor, it has this many runs of outputs there, between the
  // others'.
  int64_t runs = 1;

  bool of_experts() const { return name.rfind("experts.", 0) == 0; }
};

// Of one layer.
std::vector<Weight> WeightsOf(const Description& model, const LayerKind& kind, const Plan& plan);
// "embedding", "final_norm", and "output" unless it is tied to the first.
std::vector<Weight> OuterWeightsOf(const Description& model, const Plan& plan);

// A quantised matrix is two tensors. Its scales have a row for each `group` inputs. At four bits, a
// byte holds an input of a group's first half, and in its high bits that of the second half.
struct Packing {
  WeightFormat format = WeightFormat::kPlain;
  // The model's own, or a divisor of it so that no group spans two chips.
  int64_t group = 0;

  TensorType CodesOf(Shape matrix) const;
  TensorType ScalesOf(Shape matrix) const;
};
// `kind` is an index into the model's kinds. Throws InputError.
Packing PackingOf(const Description& model, int kind, const Weight& weight);

}  // namespace tpuvp::compiler::transformer
