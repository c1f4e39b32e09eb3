#pragma once

#include <cstdint>
#include <string_view>

#include "firmware/compiler/frontends/tensor/tensor.h"

// Elementwise operations, with StableHLO's meaning. Operands have equal types and shapes.

namespace tpuvp::compiler {

// A tensor, or a number that takes the type and shape of the tensor beside it.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  Operand(double number) : number_(number) {}

  Tensor Beside(const Operand& other) const {
    return tensor_ != nullptr ? *tensor_ : FullLike(*other.tensor_, number_);
  }

 private:
  const Tensor* tensor_ = nullptr;
  double number_ = 0;
};

// One vector instruction, with no regard to the operands' types.
Tensor Lane(std::string_view mnemonic, ElementType result, const Tensors& operands);

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator%(const Operand& a, const Operand& b);
// The upper half of the double-width product of integers.
Tensor MultiplyHigh(const Tensor& a, const Tensor& b);
Tensor operator&(const Operand& a, const Operand& b);
Tensor operator|(const Operand& a, const Operand& b);
Tensor operator^(const Operand& a, const Operand& b);
Tensor operator<<(const Operand& a, const Operand& b);
// Logical, whatever the type.
Tensor operator>>(const Operand& a, const Operand& b);
Tensor ShiftRightArithmetic(const Operand& a, const Operand& b);
Tensor Minimum(const Operand& a, const Operand& b);
Tensor Maximum(const Operand& a, const Operand& b);
Tensor Clamp(const Operand& lowest, const Tensor& x, const Operand& highest);

// They give i1.
Tensor operator==(const Operand& a, const Operand& b);
Tensor operator!=(const Operand& a, const Operand& b);
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor Select(const Tensor& condition, const Operand& a, const Operand& b);

Tensor operator-(const Tensor& x);
Tensor operator~(const Tensor& x);
Tensor Abs(const Tensor& x);
Tensor Sign(const Tensor& x);
Tensor PopulationCount(const Tensor& x);
Tensor CountLeadingZeros(const Tensor& x);

}  // namespace tpuvp::compiler
