#include "firmware/compiler/frontends/tensor/arithmetic.h"

#include "firmware/compiler/frontends/tensor/complex_numbers.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/wide_integers.h"
#include "models/arch/numerics/bits.h"

namespace tpuvp::compiler {
namespace {

using WideForm = Tensor (*)(const Tensor&, const Tensor&);

// An operation's instruction for each kind of type; empty where it has none.
struct Forms {
  std::string_view real;
  std::string_view with_sign;
  std::string_view without_sign;
  std::string_view boolean;
  WideForm wide;
  WideForm complex = nullptr;

  std::string_view For(ElementType element) const {
    if (element == ElementType::kI1) return boolean;
    return IsFloat(element) ? real : IsSigned(element) ? with_sign : without_sign;
  }
};

enum class Result { kInRange, kMayOverflow, kTruth };

Tensor Binary(const Forms& forms, Result result, const Operand& left, const Operand& right) {
  const Tensor a = left.Beside(right);
  const Tensor b = right.Beside(left);
  RequireTypes(a.builder(), "the second operand is", {b.type()}, {a.type()});
  if (a.wide()) {
    const WideForm form = IsComplex(a.element()) ? forms.complex : forms.wide;
    a.Require(form != nullptr, "it does not take complex numbers");
    return form(a, b);
  }
  const std::string_view mnemonic = forms.For(a.element());
  if (mnemonic.empty()) a.builder().Fail("it does not take " + std::string(NameOf(a.element())));
  // Excess precision would make x differ from its own stored copy.
  if (result == Result::kTruth) return Lane(mnemonic, ElementType::kI1, {Rounded(a), Rounded(b)});
  if (result == Result::kInRange) return Lane(mnemonic, a.element(), {a, b});
  if (!IsNarrowInteger(a.element())) return RoundedIfTiny(Lane(mnemonic, a.element(), {a, b}));
  return Wrap(Lane(mnemonic, ElementType::kI32, {a, b}), a.element());
}

// Bits above a narrow type's own must be those that the shift brings in.
Tensor ShiftRight(const Forms& forms, bool with_sign, const Operand& left, const Operand& right) {
  const Tensor a = left.Beside(right);
  const ElementType extended = IntegerType(WidthInBits(a.element()), with_sign);
  if (!IsNarrowInteger(a.element()) || a.element() == extended) {
    return Binary(forms, Result::kInRange, left, right);
  }
  RequireTypes(a.builder(), "the second operand is", {right.Beside(left).type()}, {a.type()});
  return Wrap(Lane(forms.with_sign, extended, {Wrap(a, extended), right.Beside(left)}),
              a.element());
}

Tensor WithBits(std::string_view mnemonic, const Tensor& x, uint32_t bits) {
  return Lane(mnemonic, x.element(), {x, Full(x.builder(), {ElementType::kU32, x.shape()}, bits)});
}

Tensor ZeroExtended(const Tensor& x) {
  return Convert(Convert(x, IntegerType(WidthInBits(x.element()), /*with_sign=*/false)),
                 ElementType::kU32);
}

}  // namespace

Tensor Lane(std::string_view mnemonic, ElementType result, const Tensors& operands) {
  GraphBuilder& builder = operands[0].builder();
  return {builder, builder.Lane(mnemonic, result, PartsOf(operands))};
}

Tensor operator+(const Operand& a, const Operand& b) {
  return Binary({"v.fadd", "v.add", "v.add", "v.maxu", wide::Add, c64::Add}, Result::kMayOverflow,
                a, b);
}
Tensor operator-(const Operand& a, const Operand& b) {
  return Binary({"v.fsub", "v.sub", "v.sub", "", wide::Subtract, c64::Subtract},
                Result::kMayOverflow, a, b);
}
Tensor operator*(const Operand& a, const Operand& b) {
  return Binary({"v.fmul", "v.mul", "v.mul", "v.minu", wide::Multiply, c64::Multiply},
                Result::kMayOverflow, a, b);
}
Tensor operator/(const Operand& a, const Operand& b) {
  return Binary({"v.fdiv", "v.div", "v.divu", "", wide::Divide, c64::Divide}, Result::kMayOverflow,
                a, b);
}
Tensor operator%(const Operand& a, const Operand& b) {
  return Binary({"v.frem", "v.rem", "v.remu", "", wide::Remainder}, Result::kInRange,
                Rounded(a.Beside(b)), Rounded(b.Beside(a)));
}
Tensor MultiplyHigh(const Tensor& a, const Tensor& b) {
  if (!IsNarrowInteger(a.element())) {
    return Binary({"", "v.mulh", "v.mulhu", "", wide::MultiplyHigh}, Result::kInRange, a, b);
  }
  RequireTypes(a.builder(), "the second operand is", {b.type()}, {a.type()});
  const Tensor product = Convert(a, ElementType::kU32) * Convert(b, ElementType::kU32);
  return Wrap(product >> WidthInBits(a.element()), a.element());
}

// For i1 these are a minimum and a maximum, which can also reduce across lanes.
Tensor operator&(const Operand& a, const Operand& b) {
  return Binary({"", "v.and", "v.and", "v.minu", wide::And}, Result::kInRange, a, b);
}
Tensor operator|(const Operand& a, const Operand& b) {
  return Binary({"", "v.or", "v.or", "v.maxu", wide::Or}, Result::kInRange, a, b);
}
Tensor operator^(const Operand& a, const Operand& b) {
  return Binary({"", "v.xor", "v.xor", "v.xor", wide::Xor}, Result::kInRange, a, b);
}

Tensor operator<<(const Operand& a, const Operand& b) {
  return Binary({"", "v.sll", "v.sll", "", wide::ShiftLeft}, Result::kMayOverflow, a, b);
}
Tensor operator>>(const Operand& a, const Operand& b) {
  return ShiftRight({"", "v.srl", "v.srl", "", wide::ShiftRightLogical}, /*with_sign=*/false, a, b);
}
Tensor ShiftRightArithmetic(const Operand& a, const Operand& b) {
  return ShiftRight({"", "v.sra", "v.sra", "", wide::ShiftRightArithmetic}, /*with_sign=*/true, a,
                    b);
}

Tensor Minimum(const Operand& a, const Operand& b) {
  return Binary({"v.fmin", "v.min", "v.minu", "v.minu", wide::Minimum, wide::Minimum},
                Result::kInRange, a, b);
}
Tensor Maximum(const Operand& a, const Operand& b) {
  return Binary({"v.fmax", "v.max", "v.maxu", "v.maxu", wide::Maximum, wide::Maximum},
                Result::kInRange, a, b);
}
Tensor Clamp(const Operand& lowest, const Tensor& x, const Operand& highest) {
  return Minimum(Maximum(x, lowest), highest);
}

Tensor operator==(const Operand& a, const Operand& b) {
  return Binary({"v.feq", "v.eq", "v.eq", "v.eq", wide::Equal, wide::Equal}, Result::kTruth, a, b);
}
Tensor operator!=(const Operand& a, const Operand& b) {
  return Binary({"v.fne", "v.ne", "v.ne", "v.ne", wide::NotEqual, wide::NotEqual}, Result::kTruth,
                a, b);
}
Tensor operator<(const Operand& a, const Operand& b) {
  return Binary({"v.flt", "v.lt", "v.ltu", "v.ltu", wide::Less, c64::Less}, Result::kTruth, a, b);
}
Tensor operator<=(const Operand& a, const Operand& b) {
  return Binary({"v.fle", "v.le", "v.leu", "v.leu", wide::LessOrEqual, c64::LessOrEqual},
                Result::kTruth, a, b);
}
Tensor operator>(const Operand& a, const Operand& b) { return b < a; }
Tensor operator>=(const Operand& a, const Operand& b) { return b <= a; }

Tensor Select(const Tensor& condition, const Operand& a, const Operand& b) {
  const Tensor x = a.Beside(b);
  const Tensor y = b.Beside(a);
  RequireTypes(x.builder(), "the operands are", {condition.type(), x.type(), y.type()},
               {{ElementType::kI1, x.shape()}, x.type(), x.type()});
  if (!x.wide()) return Lane("v.select", x.element(), {condition, x, y});
  const Tensor low = Select(condition, x.low(), y.low());
  return {x.element(), low, Select(condition, x.high(), y.high())};
}

Tensor operator-(const Tensor& x) {
  if (IsComplex(x.element())) return Complex(-x.low(), -x.high());
  return IsFloat(x.element()) ? WithBits("v.xor", x, kSignBit) : 0 - x;
}

Tensor operator~(const Tensor& x) { return x ^ (x.element() == ElementType::kI1 ? 1 : -1); }

Tensor Abs(const Tensor& x) {
  if (IsFloat(x.element())) return WithBits("v.and", x, ~kSignBit);
  return IsSigned(x.element()) ? Maximum(x, -x) : x;
}

Tensor Sign(const Tensor& x) {
  if (IsFloat(x.element())) return Select(x > 0, 1, Select(x < 0, -1, x));
  return IsSigned(x.element()) ? Clamp(-1, x, 1) : Minimum(x, 1);
}

Tensor PopulationCount(const Tensor& x) {
  if (x.wide()) return Convert(PopulationCount(x.low()) + PopulationCount(x.high()), x.element());
  return Lane("v.popcnt", x.element(), {ZeroExtended(x)});
}

Tensor CountLeadingZeros(const Tensor& x) {
  if (x.wide()) {
    const Tensor of_high = CountLeadingZeros(x.high());
    return Convert(Select(of_high == 32, 32 + CountLeadingZeros(x.low()), of_high), x.element());
  }
  const Tensor of_lane = Lane("v.clz", ElementType::kU32, {ZeroExtended(x)});
  return Lane("v.move", x.element(), {of_lane - (32 - WidthInBits(x.element()))});
}

}  // namespace tpuvp::compiler
