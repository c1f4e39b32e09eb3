#pragma once

#include <functional>
#include <string>

#include "firmware/compiler/frontends/transformer/network/attention/attention.h"
#include "firmware/compiler/frontends/transformer/network/weights/parameters.h"

namespace tpuvp::compiler::transformer {

// What a phase adds to a layer. Either may be empty.
struct LayerHooks {
  // Puts the tokens' "k", "v" or "latent" in the cache. In a decode, it gives back all the cache.
  std::function<Tensor(const std::string& part, const Tensor& heads)> cache;
  // Sees the output of each matrix, and gives what stands for it.
  std::function<Traced(const std::string& matrix, const Traced& output)> keep;
};

// Where the tokens of a sequence stand, as one kind of layer needs it.
struct TokenPlaces {
  // i32[token]
  Tensor positions;
  std::optional<Rotation> rotation;
};

// Activations have a row for each token of each sequence, and every chip of the layer has them all.
Traced WriteLayer(Shard& shard, WeightReader& weights, const TokenPlaces& places, const Traced& x,
                  const LayerHooks& hooks);

}  // namespace tpuvp::compiler::transformer
