#pragma once

#include "firmware/compiler/ir/tile/expr.h"

// Division of a number that is not negative by a positive constant. A power of two spares the
// scalar core its slowest instruction.

namespace tpuvp::compiler {

constexpr bool IsPowerOfTwo(int64_t value) { return value > 0 && (value & (value - 1)) == 0; }

inline Expr Quotient(const Expr& dividend, int64_t divisor) {
  return IsPowerOfTwo(divisor) ? Expr::Apply(ScalarOp::kSra, dividend, __builtin_ctzll(divisor))
                               : dividend / divisor;
}

inline Expr Modulo(const Expr& dividend, int64_t divisor) {
  return IsPowerOfTwo(divisor) ? dividend & (divisor - 1) : dividend % divisor;
}

}  // namespace tpuvp::compiler
