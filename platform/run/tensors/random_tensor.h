#pragma once

#include <cstdint>
#include <string_view>

#include "models/arch/numerics/tensor.h"

namespace tpuvp {

// Uniform over the numbers, or the whole numbers, from `low` to `high`.
struct Distribution {
  double low = -1;
  double high = 1;
  bool whole = false;
};

// For an argument that was given no values. Wide integers are small, as they often index or count.
Distribution DefaultDistribution(ElementType type);

// Whether the type holds all that the distribution can give.
bool Suits(const Distribution& distribution, ElementType type);

// The same on every host. The distribution must suit the type.
Tensor RandomTensor(ElementType type, const Shape& shape, const Distribution& distribution,
                    std::string_view name, uint64_t seed);

}  // namespace tpuvp
