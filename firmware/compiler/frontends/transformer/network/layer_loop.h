#pragma once

#include <functional>
#include <vector>

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler::transformer {

// What the layers of a kind own is stacked along a first dimension.
struct LayerPlace {
  int kind = 0;
  Position position;

  Tensor Read(const Tensor& stack) const;
  Tensor Write(const Tensor& stack, const Tensor& entry) const;
};

enum class Order : uint8_t { kForward, kBackward };
// Changes the carries.
using LayerStep = std::function<void(const LayerPlace&, Tensors&)>;

// A loop over the repeats of the layers' pattern, with a loop inside for each run of one kind.
Tensors ForEachLayer(const std::vector<int>& kinds, Order order, Tensors carries,
                     const LayerStep& step);
// The same for one of several lists of kinds, which an i32 chooses. The first is the longest.
Tensors ForEachLayerOf(const std::vector<std::vector<int>>& lists, const Tensor& choice,
                       Order order, const Tensors& carries, const LayerStep& step);

}  // namespace tpuvp::compiler::transformer
