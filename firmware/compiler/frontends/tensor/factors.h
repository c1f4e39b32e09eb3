#pragma once

#include <cstdint>

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler {

// Operands that have been given the types to multiply in.
struct Factors {
  Tensor lhs;
  Tensor rhs;
  bool on_mxu = true;
  // If not 0, they are integers held as floats, and a sum of this many products is still exact.
  int64_t exact_depth = 0;
};

// Where the MXUs lack the operands' format, it converts them and adds a notice, or else fails.
Factors ChooseFactors(const Tensor& lhs, const Tensor& rhs, ElementType result, int f32_passes,
                      bool wants_mxu);

}  // namespace tpuvp::compiler
