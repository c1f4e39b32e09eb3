#pragma once

#include <vector>

#include "firmware/compiler/frontends/transformer/network/layer.h"

namespace tpuvp::compiler::transformer {

// What each phase builds on. Its first arguments and the weights are already declared.
struct Job {
  Shard& shard;
  Parameters& parameters;
  // This chip's: i32[sequence, token], or i32[sequence] for a decode.
  Tensor tokens;
  // For each kind of layer.
  std::vector<TokenPlaces> places;

  const char* output_table() const {
    return shard.model().tied_embeddings ? "embedding" : "output";
  }
};

// A prefill or a decode.
void WriteInference(const Job& job);
// Of all weights, or of LoRA's factors.
void WriteTrainingStep(const Job& job);

}  // namespace tpuvp::compiler::transformer
