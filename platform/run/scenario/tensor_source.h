#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "models/arch/numerics/tensor.h"
#include "models/arch/program/manifest.h"
#include "platform/run/tensors/random_tensor.h"

namespace tpuvp {

// Where the values of a tensor come from.
struct TensorSource {
  struct File {
    std::string path;
  };
  // One number fills the tensor; a flat list needs only the right length.
  struct Literal {
    Shape shape;
    std::vector<Number> values;
  };
  struct Random {
    Distribution distribution;
    uint64_t seed = 0;
  };

  std::variant<File, Literal, Random> values;
  std::string place;  // "FILE:LINE", or the option that gave it.

  // With the declared shape and the given type. Throws InputError.
  Tensor Load(const TensorDeclaration& declared, ElementType type) const;
  // The file's path, "scenario" or "random".
  std::string Origin() const;
};

}  // namespace tpuvp
