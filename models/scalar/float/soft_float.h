#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

// IEEE 754 arithmetic as RISC-V fixes it, in integers, so that no result or flag depends on the
// host: every NaN result is the canonical one, and tininess is detected after rounding.

namespace tpuvp {

// As frm numbers them.
enum class Rounding : uint8_t { kNearestEven, kTowardZero, kDown, kUp, kNearestAway };

// The bits of fflags.
enum FloatFlag : uint8_t {
  kFloatInexact = 1,
  kFloatUnderflow = 2,
  kFloatOverflow = 4,
  kFloatDivideByZero = 8,
  kFloatInvalid = 16,
};

// A value is the low bits of a uint64_t.
template <int kExponentWidth, int kFractionWidth>
struct FloatFormat {
  static constexpr int kFractionBits = kFractionWidth;
  static constexpr int kBias = (1 << (kExponentWidth - 1)) - 1;
  static constexpr uint64_t kSign = uint64_t{1} << (kExponentWidth + kFractionBits);
  static constexpr uint64_t kSmallestNormal = uint64_t{1} << kFractionBits;
  static constexpr uint64_t kInfinity = kSign - kSmallestNormal;
  static constexpr uint64_t kNan = kInfinity | kSmallestNormal >> 1;

  static constexpr uint64_t Magnitude(uint64_t a) { return a & (kSign - 1); }
  static constexpr bool IsNegative(uint64_t a) { return (a & kSign) != 0; }
  static constexpr bool IsZero(uint64_t a) { return Magnitude(a) == 0; }
  static constexpr bool IsInfinite(uint64_t a) { return Magnitude(a) == kInfinity; }
  static constexpr bool IsNan(uint64_t a) { return Magnitude(a) > kInfinity; }
  static constexpr bool IsSignalling(uint64_t a) { return IsNan(a) && Magnitude(a) < kNan; }
};
using Binary32 = FloatFormat<8, 23>;
using Binary64 = FloatFormat<11, 52>;

template <typename Format>
class SoftFloat : public Format {
 public:
  using Format::IsInfinite, Format::IsNan, Format::IsNegative, Format::IsSignalling, Format::IsZero;
  using Format::kBias, Format::kFractionBits, Format::kInfinity, Format::kNan, Format::kSign;
  using Format::kSmallestNormal, Format::Magnitude;

  // Operations add to `flags`.
  SoftFloat(Rounding rounding, uint8_t& flags) : rounding_(rounding), flags_(flags) {}

  uint64_t Add(uint64_t a, uint64_t b) const {
    if (Magnitude(a) < Magnitude(b)) std::swap(a, b);
    if (IsNan(a)) return NanOf(a, b);
    if (IsInfinite(a)) return b == (a ^ kSign) ? Invalid() : a;
    if (b == (a ^ kSign)) return CancelledZero();
    if (IsZero(b)) return a;
    const Finite x = Unpack<Format>(a);
    const Finite y = Unpack<Format>(b);
    const uint64_t larger = x.significand >> 1;
    const uint64_t smaller = ShiftRightSticky(y.significand, x.exponent - y.exponent + 1);
    return Round((a & kSign), x.exponent + 1,
                 (a ^ b) & kSign ? larger - smaller : larger + smaller);
  }

  uint64_t Multiply(uint64_t a, uint64_t b) const {
    const uint64_t sign = (a ^ b) & kSign;
    if (IsNan(a) || IsNan(b)) return NanOf(a, b);
    if (IsInfinite(a) || IsInfinite(b))
      return IsZero(a) || IsZero(b) ? Invalid() : sign | kInfinity;
    if (IsZero(a) || IsZero(b)) return sign;
    const Finite x = Unpack<Format>(a);
    const Finite y = Unpack<Format>(b);
    return Round(sign, x.exponent + y.exponent + 1,
                 HighSticky(Wide{x.significand} * y.significand));
  }

  // a * b + c, rounded once.
  uint64_t MultiplyAdd(uint64_t a, uint64_t b, uint64_t c) const {
    const bool is_zero = IsZero(a) || IsZero(b);
    if (is_zero || Magnitude(a) >= kInfinity || Magnitude(b) >= kInfinity) {
      return Add(Multiply(a, b), c);  // Such a product is exact.
    }
    if (Magnitude(c) >= kInfinity) return IsNan(c) ? NanOf(c, c) : c;
    if (IsZero(c)) return Multiply(a, b);
    const Finite x = Unpack<Format>(a);
    const Finite y = Unpack<Format>(b);
    const Finite z = Unpack<Format>(c);
    // Both terms have their units in bit 125, which leaves room for the sum.
    const int product_exponent = x.exponent + y.exponent;
    const int exponent = product_exponent > z.exponent ? product_exponent : z.exponent;
    const Wide product =
        ShiftRightSticky(Wide{x.significand} * y.significand, exponent - product_exponent + 1);
    const Wide addend = ShiftRightSticky(Wide{z.significand} << 62, exponent - z.exponent);
    const bool subtracts = ((a ^ b ^ c) & kSign) != 0;
    if (subtracts && product == addend) return CancelledZero();
    const Wide difference = product > addend ? product - addend : addend - product;
    const Wide sum = subtracts ? difference : product + addend;
    const auto high = static_cast<uint64_t>(sum >> 64);
    const int zeros = high != 0 ? __builtin_clzll(high) : 64;
    return Round((product > addend ? a ^ b : c) & kSign, exponent + 2 - zeros,
                 HighSticky(sum << zeros));
  }

  uint64_t Divide(uint64_t a, uint64_t b) const {
    const uint64_t sign = (a ^ b) & kSign;
    if (IsNan(a) || IsNan(b)) return NanOf(a, b);
    if (IsInfinite(a)) return IsInfinite(b) ? Invalid() : sign | kInfinity;
    if (IsZero(b)) return IsZero(a) ? Invalid() : Raise(kFloatDivideByZero, sign | kInfinity);
    if (IsZero(a) || IsInfinite(b)) return sign;
    const Finite x = Unpack<Format>(a);
    const Finite y = Unpack<Format>(b);
    const Wide dividend = Wide{x.significand} << 63;
    const auto quotient = static_cast<uint64_t>(dividend / y.significand);
    return Round(sign, x.exponent - y.exponent,
                 quotient | (Wide{quotient} * y.significand != dividend));
  }

  uint64_t SquareRoot(uint64_t a) const {
    if (IsNan(a)) return NanOf(a, a);
    if (IsZero(a) || a == kInfinity) return a;
    if (IsNegative(a)) return Invalid();
    const Finite x = Unpack<Format>(a);
    // The root has 55 bits. The host only guesses it.
    const int shift = 45 + (x.exponent & 1);
    const Wide square = Wide{x.significand} << shift;
    auto root = static_cast<uint64_t>(
        std::sqrt(static_cast<double>(x.significand) * static_cast<double>(int64_t{1} << shift)));
    while (Wide{root} * root > square) --root;
    while (Wide{root + 1} * (root + 1) <= square) ++root;
    return Round(0, x.exponent >> 1, root << 9 | (Wide{root} * root != square));
  }

  uint64_t Minimum(uint64_t a, uint64_t b) const { return Pick(a, b, Rank(a) < Rank(b) ? a : b); }
  uint64_t Maximum(uint64_t a, uint64_t b) const { return Pick(a, b, Rank(a) < Rank(b) ? b : a); }

  bool Equal(uint64_t a, uint64_t b) const {
    if (!IsNan(a) && !IsNan(b)) return a == b || IsZero(a | b);
    NanOf(a, b);
    return false;
  }
  bool Less(uint64_t a, uint64_t b) const {
    return AreOrdered(a, b) && Rank(a) < Rank(b) && !IsZero(a | b);
  }
  bool LessOrEqual(uint64_t a, uint64_t b) const {
    return AreOrdered(a, b) && (Rank(a) <= Rank(b) || IsZero(a | b));
  }

  // The one bit that fclass sets.
  static uint64_t Classify(uint64_t a) {
    if (IsNan(a)) return IsSignalling(a) ? 1 << 8 : 1 << 9;
    const int size = !IsZero(a) + (Magnitude(a) >= kSmallestNormal) + IsInfinite(a);
    return 1 << (IsNegative(a) ? 3 - size : 4 + size);
  }

  // Saturates, and takes a NaN for a large positive number.
  template <typename Integer>
  Integer ToInteger(uint64_t a) const {
    using Limits = std::numeric_limits<Integer>;
    if (IsZero(a)) return 0;
    const bool is_negative = IsNegative(a) && !IsNan(a);
    const Integer limit = is_negative ? Limits::min() : Limits::max();
    const Finite x = Unpack<Format>(a);
    if (x.exponent > 63) return Raise(kFloatInvalid, limit);
    const Wide fixed = ShiftRightSticky(Wide{x.significand} << 64, 63 - x.exponent);
    const auto fraction = static_cast<uint64_t>(fixed);
    auto magnitude = static_cast<uint64_t>(fixed >> 64);
    magnitude += RoundsUp(a & kSign, magnitude, fraction);
    const auto wide_limit = static_cast<uint64_t>(limit);
    if (magnitude > (is_negative ? -wide_limit : wide_limit)) return Raise(kFloatInvalid, limit);
    return Raise(fraction != 0 ? kFloatInexact : 0, is_negative ? -magnitude : magnitude);
  }

  template <typename Integer>
  uint64_t FromInteger(Integer value) const {
    if (value == 0) return 0;
    const auto bits = static_cast<uint64_t>(value);
    const bool is_negative = std::is_signed_v<Integer> && bits >> 63;
    return Round(is_negative ? kSign : 0, 63, is_negative ? -bits : bits);
  }

  template <typename From>
  uint64_t Convert(uint64_t a) const {
    const uint64_t sign = From::IsNegative(a) ? kSign : 0;
    if (From::IsNan(a)) return From::IsSignalling(a) ? Invalid() : kNan;
    if (From::IsInfinite(a)) return sign | kInfinity;
    if (From::IsZero(a)) return sign;
    const Finite x = Unpack<From>(a);
    return Round(sign, x.exponent, x.significand);
  }

 private:
  __extension__ using Wide = unsigned __int128;

  // significand * 2^(exponent - 63), with the top bit set.
  struct Finite {
    int exponent;
    uint64_t significand;
  };

  // Of a value that is not zero.
  template <typename From>
  static Finite Unpack(uint64_t a) {
    const int field = static_cast<int>(From::Magnitude(a) >> From::kFractionBits);
    const uint64_t fraction = (a & (From::kSmallestNormal - 1)) << (63 - From::kFractionBits);
    if (field != 0) return {field - From::kBias, fraction | uint64_t{1} << 63};
    const int zeros = __builtin_clzll(fraction);
    return {1 - From::kBias - zeros, fraction << zeros};
  }

  // The lowest bit is set if any that was shifted out was, which is all that rounding needs.
  template <typename Bits>
  static Bits ShiftRightSticky(Bits bits, int count) {
    if (count >= static_cast<int>(8 * sizeof bits)) return bits != 0;
    return bits >> count | (bits >> count << count != bits);
  }
  static uint64_t HighSticky(Wide bits) {
    return static_cast<uint64_t>(bits >> 64) | (static_cast<uint64_t>(bits) != 0);
  }

  // Of the magnitude `kept` + `fraction` / 2^64.
  bool RoundsUp(uint64_t sign, uint64_t kept, uint64_t fraction) const {
    constexpr uint64_t kHalf = uint64_t{1} << 63;
    if (rounding_ == Rounding::kNearestEven) return (fraction | (kept & 1)) > kHalf;
    if (rounding_ == Rounding::kNearestAway) return fraction >= kHalf;
    return fraction != 0 && rounding_ == (sign != 0 ? Rounding::kDown : Rounding::kUp);
  }

  // Takes significand * 2^(exponent - 63), which is not zero.
  uint64_t Round(uint64_t sign, int exponent, uint64_t significand) const {
    constexpr int kPrecision = kFractionBits + 1;
    const auto rounded = [&](uint64_t bits) {
      const uint64_t kept = bits >> (64 - kPrecision);
      return kept + RoundsUp(sign, kept, bits << kPrecision);
    };
    const int zeros = __builtin_clzll(significand);
    significand <<= zeros;
    int field = exponent - zeros + kBias;
    uint8_t if_inexact = kFloatInexact;
    if (field <= 0) {
      if (field < 0 || rounded(significand) >> kPrecision == 0) if_inexact |= kFloatUnderflow;
      significand = ShiftRightSticky(significand, 1 - field);
      field = 1;
    }
    // The leading bit, and a carry out of it, add to the exponent.
    const uint64_t magnitude =
        (static_cast<uint64_t>(field - 1) << kFractionBits) + rounded(significand);
    if (field > 2 * kBias || magnitude >= kInfinity) {
      const bool reaches_infinity = RoundsUp(sign, 0, UINT64_MAX);
      return Raise(kFloatOverflow | kFloatInexact, sign | (kInfinity - !reaches_infinity));
    }
    return Raise(significand << kPrecision != 0 ? if_inexact : 0, sign | magnitude);
  }

  uint64_t Raise(uint8_t flags, uint64_t result) const {
    flags_ |= flags;
    return result;
  }
  uint64_t Invalid() const { return Raise(kFloatInvalid, kNan); }
  uint64_t NanOf(uint64_t a, uint64_t b) const {
    return IsSignalling(a) || IsSignalling(b) ? Invalid() : kNan;
  }
  uint64_t CancelledZero() const { return rounding_ == Rounding::kDown ? kSign : 0; }

  // Rises with the value, and puts -0 below +0.
  static int64_t Rank(uint64_t a) {
    return static_cast<int64_t>(IsNegative(a) ? ~Magnitude(a) : a);
  }
  bool AreOrdered(uint64_t a, uint64_t b) const {
    if (!IsNan(a) && !IsNan(b)) return true;
    Invalid();
    return false;
  }
  uint64_t Pick(uint64_t a, uint64_t b, uint64_t if_ordered) const {
    if (!IsNan(a) && !IsNan(b)) return if_ordered;
    const uint64_t nan = NanOf(a, b);
    if (!IsNan(a)) return a;
    return IsNan(b) ? nan : b;
  }

  Rounding rounding_;
  uint8_t& flags_;
};

}  // namespace tpuvp
