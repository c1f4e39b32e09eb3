#pragma once

#include <cstdint>
#include <vector>

#include "models/arch/isa/commands/matmul.h"
#include "models/arch/numerics/bits.h"

// How an operand's elements become the values that the array multiplies.

namespace tpuvp {

enum class Piece : uint8_t {
  kWhole,  // An integer, or a float rounded to bf16.
  // The bf16 terms of a split f32. An infinity or NaN takes part only in the product of the two
  // leading terms, since in the others it would meet a zero that the true product does not have.
  kLeading,
  kFiniteLeading,
  kSecond,
  kThird,
};

// One trip of all k through the array.
struct Pass {
  Piece lhs;
  Piece rhs;
};

// In the order of summation, smallest products first.
std::vector<Pass> PassesOf(const MatmulDescriptor& matmul);

inline float FiniteLeadingTerm(float value) {
  // Rounding up must not make a finite value infinite.
  const bool is_near_overflow = (BitCast<uint32_t>(value) & ~kSignBit) >= 0x7f7f8000;
  const float truncated = BitCast<float>(BitCast<uint32_t>(value) & 0xffff0000);
  const float term = is_near_overflow ? truncated : RoundToBf16(value);
  return IsFiniteF32(BitCast<uint32_t>(value)) ? term : 0.0F;
}

template <Piece kPiece>
float PieceOf(float value) {
  if (kPiece == Piece::kWhole) return RoundToBf16(value);
  const bool is_finite = IsFiniteF32(BitCast<uint32_t>(value));
  const float leading = FiniteLeadingTerm(value);
  if (kPiece == Piece::kLeading) return is_finite ? leading : value;
  if (kPiece == Piece::kFiniteLeading) return leading;
  const float rest = is_finite ? value - leading : 0.0F;
  const float second = RoundToBf16(rest);
  return kPiece == Piece::kSecond ? second : RoundToBf16(rest - second);
}

}  // namespace tpuvp
