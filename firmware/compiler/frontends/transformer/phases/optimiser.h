#pragma once

#include <vector>

#include "firmware/compiler/frontends/transformer/network/weights/parameters.h"

namespace tpuvp::compiler::transformer {

// AdamW, with its state in f32 and cut as the weights are.
class Optimiser {
 public:
  // Declares its arguments, and LoRA's factors in that phase.
  Optimiser(Shard& shard, Parameters& parameters);

  // In the order of their results.
  const std::vector<const Parameter*>& trained() const { return trained_; }

  // Gives the results. There is a whole batch's gradient for each that is trained.
  void Step(const Tensors& gradients);

 private:
  void DeclareFactors(Parameters& parameters, int kind);
  void DeclareMoments(const Parameter& parameter);

  Shard& shard_;
  Tensor step_;
  Tensor learning_rate_;
  std::vector<const Parameter*> trained_;
  Tensors means_;
  // The roots of the second moments.
  Tensors roots_;
};

}  // namespace tpuvp::compiler::transformer
