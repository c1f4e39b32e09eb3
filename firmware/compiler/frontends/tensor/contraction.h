#pragma once

#include "firmware/compiler/frontends/tensor/factors.h"
#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler {

// The bf16 passes that keep all the bits of f32 operands.
inline constexpr int kFullPrecisionPasses = 6;

// On the MXUs where they have the operands' types, otherwise on the vector unit.
Tensor DotGeneral(const Tensor& lhs, const Tensor& rhs, const op::Dot& dot, ElementType result);

// The same, of operands that already have the types to multiply in.
Tensor Contract(const Factors& factors, const op::Dot& dot, ElementType result);

}  // namespace tpuvp::compiler
