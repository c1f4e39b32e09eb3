#pragma once

#include <string_view>

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler {

// Of one or two operands, with NumPy's notation: "bij,bjk->bik", "...ij,jk" or "ii->i".
Tensor Einsum(std::string_view equation, const Tensors& operands, ElementType result,
              int f32_passes);

}  // namespace tpuvp::compiler
