#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "models/arch/isa/vector_isa.h"
#include "models/arch/numerics/bits.h"
#include "models/vector/elementary.h"

// What each arithmetic instruction does to one lane.

namespace tpuvp::lane {

TPUVP_ALWAYS_INLINE uint32_t Result(float value) {
  return std::isnan(value) ? kCanonicalNanBits : BitCast<uint32_t>(value);
}

TPUVP_ALWAYS_INLINE uint32_t Quotient(int32_t a, int32_t b) {
  return b == 0 ? ~0U : static_cast<uint32_t>(int64_t{a} / b);
}

TPUVP_ALWAYS_INLINE uint32_t Remainder(int32_t a, int32_t b) {
  return static_cast<uint32_t>(b == 0 ? a : int64_t{a} % b);
}

// Equal values differ at most in the sign of zero, which their bits settle.
TPUVP_ALWAYS_INLINE uint32_t Minimum(uint32_t a, uint32_t b) {
  const auto x = BitCast<float>(a);
  const auto y = BitCast<float>(b);
  const uint32_t least = (x <= y ? a : 0) | (y <= x ? b : 0);
  return std::isunordered(x, y) ? kCanonicalNanBits : least;
}

TPUVP_ALWAYS_INLINE uint32_t Maximum(uint32_t a, uint32_t b) {
  const auto x = BitCast<float>(a);
  const auto y = BitCast<float>(b);
  const uint32_t greatest = (x >= y ? a : ~0U) & (y >= x ? b : ~0U);
  return std::isunordered(x, y) ? kCanonicalNanBits : greatest;
}

TPUVP_ALWAYS_INLINE uint32_t ToSigned(float x) {
  const auto whole = static_cast<int32_t>(elementary::Clamp(x, -0x1p31F, 0x1.fffffep30F));
  const int32_t saturated = x >= 0x1p31F ? INT32_MAX : whole;
  return std::isnan(x) ? 0 : saturated;
}

TPUVP_ALWAYS_INLINE uint32_t ToUnsigned(float x) {
  const auto whole = static_cast<uint32_t>(elementary::Clamp(x, 0, 0x1.fffffep31F));
  return x >= 0x1p32F ? ~0U : whole;
}

// One branch is kept for each instruction, which a `switch` would leave to the optimiser.
#define TPUVP_CASE(mnemonic) if constexpr (kCode == VectorCode(mnemonic))

// For the unary, binary and ternary forms. A row of the ISA without a case does not compile.
template <uint8_t kCode>
TPUVP_ALWAYS_INLINE uint32_t Apply(uint32_t a, uint32_t b, uint32_t c) {
  const auto signed_a = static_cast<int32_t>(a);
  const auto signed_b = static_cast<int32_t>(b);
  TPUVP_CASE("v.move") return a;
  TPUVP_CASE("v.select") return a != 0 ? b : c;
  TPUVP_CASE("v.add") return a + b;
  TPUVP_CASE("v.sub") return a - b;
  TPUVP_CASE("v.mul") return a * b;
  TPUVP_CASE("v.mul.mac") return a * b;
  TPUVP_CASE("v.mulh") return static_cast<uint32_t>(int64_t{signed_a} * signed_b >> 32);
  TPUVP_CASE("v.mulhu") return static_cast<uint32_t>(uint64_t{a} * b >> 32);
  TPUVP_CASE("v.div") return Quotient(signed_a, signed_b);
  TPUVP_CASE("v.divu") return b == 0 ? ~0U : a / b;
  TPUVP_CASE("v.rem") return Remainder(signed_a, signed_b);
  TPUVP_CASE("v.remu") return b == 0 ? a : a % b;
  TPUVP_CASE("v.min") return std::min(signed_a, signed_b);
  TPUVP_CASE("v.max") return std::max(signed_a, signed_b);
  TPUVP_CASE("v.minu") return std::min(a, b);
  TPUVP_CASE("v.maxu") return std::max(a, b);
  TPUVP_CASE("v.and") return a & b;
  TPUVP_CASE("v.or") return a | b;
  TPUVP_CASE("v.xor") return a ^ b;
  TPUVP_CASE("v.sll") return b > 31 ? 0 : a << b;
  TPUVP_CASE("v.srl") return b > 31 ? 0 : a >> b;
  TPUVP_CASE("v.sra") return signed_a >> std::min(b, 31U);
  TPUVP_CASE("v.popcnt") return __builtin_popcount(a);
  TPUVP_CASE("v.clz") return a == 0 ? 32 : __builtin_clz(a);
  TPUVP_CASE("v.eq") return a == b;
  TPUVP_CASE("v.ne") return a != b;
  TPUVP_CASE("v.lt") return signed_a < signed_b;
  TPUVP_CASE("v.le") return signed_a <= signed_b;
  TPUVP_CASE("v.ltu") return a < b;
  TPUVP_CASE("v.leu") return a <= b;

  const auto x = BitCast<float>(a);
  const auto y = BitCast<float>(b);
  TPUVP_CASE("v.fadd") return Result(x + y);
  TPUVP_CASE("v.fsub") return Result(x - y);
  TPUVP_CASE("v.fmul") return Result(x * y);
  TPUVP_CASE("v.fmul.mac") return Result(x * y);
  TPUVP_CASE("v.fdiv") return Result(x / y);
  TPUVP_CASE("v.frem") return Result(std::fmod(x, y));  // Exact, so the same in every libm.
  TPUVP_CASE("v.fmin") return Minimum(a, b);
  TPUVP_CASE("v.fmax") return Maximum(a, b);
  TPUVP_CASE("v.feq") return x == y;
  TPUVP_CASE("v.fne") return x != y;
  TPUVP_CASE("v.flt") return x < y;
  TPUVP_CASE("v.fle") return x <= y;
  TPUVP_CASE("v.floor") return Result(std::floor(x));
  TPUVP_CASE("v.ceil") return Result(std::ceil(x));
  TPUVP_CASE("v.round") return Result(std::nearbyint(x));
  TPUVP_CASE("v.round.bf16") return BitCast<uint32_t>(RoundToBf16(x));
  TPUVP_CASE("v.round.f16") return BitCast<uint32_t>(F16ToF32(F32ToF16(x)));
  TPUVP_CASE("v.round.f8e4m3fn") return BitCast<uint32_t>(RoundToFp8(ElementType::kF8E4M3, x));
  TPUVP_CASE("v.round.f8e5m2") return BitCast<uint32_t>(RoundToFp8(ElementType::kF8E5M2, x));
  TPUVP_CASE("v.round.f4e2m1fn") return BitCast<uint32_t>(RoundToType(ElementType::kF4E2M1, x));
  TPUVP_CASE("v.round.f8e8m0fnu") return BitCast<uint32_t>(RoundToType(ElementType::kF8E8M0, x));
  TPUVP_CASE("v.cvt.f32.i32") return BitCast<uint32_t>(static_cast<float>(static_cast<int32_t>(a)));
  TPUVP_CASE("v.cvt.f32.u32") return BitCast<uint32_t>(static_cast<float>(a));
  TPUVP_CASE("v.cvt.i32.f32") return ToSigned(x);
  TPUVP_CASE("v.cvt.u32.f32") return ToUnsigned(x);
  TPUVP_CASE("v.sqrt") return Result(std::sqrt(x));
  TPUVP_CASE("v.rsqrt") return Result(1 / std::sqrt(x));
  TPUVP_CASE("v.exp") return Result(elementary::Exp(x));
  TPUVP_CASE("v.expm1") return Result(elementary::Expm1(x));
  TPUVP_CASE("v.log") return Result(elementary::Log(x));
  TPUVP_CASE("v.log1p") return Result(elementary::Log1p(x));
  TPUVP_CASE("v.tanh") return Result(elementary::Tanh(x));
  TPUVP_CASE("v.erf") return Result(elementary::Erf(x));
  TPUVP_CASE("v.erfc") return Result(elementary::Erfc(x));
  TPUVP_CASE("v.sin") return Result(elementary::Sin(x));
  TPUVP_CASE("v.cos") return Result(elementary::Cos(x));
  TPUVP_CASE("v.atan") return Result(elementary::Atan(x));
  TPUVP_CASE("v.pow") return Result(elementary::Pow(x, y));
}

#undef TPUVP_CASE

}  // namespace tpuvp::lane
