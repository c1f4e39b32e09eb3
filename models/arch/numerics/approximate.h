#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "models/arch/chip/tables/mxu.h"

// The integer multipliers and adders that an array's cells can have. See docs/studies/rtl.md.

namespace tpuvp {

// Of magnitudes below 2^16.
uint64_t DrumProduct(uint64_t a, uint64_t b, int kept_bits);
// With 0 for `kept_bits`, all are kept.
uint64_t MitchellProduct(uint64_t a, uint64_t b, int kept_bits);
uint64_t BrokenArrayProduct(uint64_t a, uint64_t b, int dropped_columns);
uint64_t RobaProduct(uint64_t a, uint64_t b);

// A value of mxu.multiplier or of mxu.adder, and that of its _bits key.
struct UnitChoice {
  std::string kind = "exact";
  int bits = 0;
};

UnitChoice MultiplierOf(const MxuConfig& mxu);
UnitChoice AdderOf(const MxuConfig& mxu);
bool IsApproximate(const MxuConfig& mxu);

// Every kind with every setting, the exact one first.
std::vector<UnitChoice> AllMultipliers();
std::vector<UnitChoice> AllAdders();

// Why the multiplier or the adder cannot have its setting; empty if both can.
std::string ObjectionToArithmetic(const MxuConfig& mxu);

// A multiplier of bytes, as a table.
class Multiplier {
 public:
  explicit Multiplier(const UnitChoice& choice);

  // Each from -128 to 255.
  int32_t Multiply(int a, int b) const {
    const int32_t magnitude = products_[std::abs(a) * kMagnitudes + std::abs(b)];
    const int32_t sign = (a ^ b) >> 31;  // Random signs would defeat a branch.
    return (magnitude ^ sign) - sign;
  }

 private:
  static constexpr int kMagnitudes = 256;

  std::vector<uint16_t> products_;
};

// An adder of 32-bit words. Each kind is a choice of masks.
class Adder {
 public:
  explicit Adder(const UnitChoice& choice);

  uint32_t Add(uint32_t a, uint32_t b) const {
    const uint32_t high = (a & exact_bits_) + (b & exact_bits_) + 2 * (a & b & carry_bit_);
    return high | (((a | b) & or_bits_) ^ (a & b & cleared_bit_));
  }

 private:
  uint32_t exact_bits_;
  uint32_t or_bits_;
  uint32_t carry_bit_;    // If both operands have it, the exact part gets a carry,
  uint32_t cleared_bit_;  // and this bit of the sum is then 0.
};

}  // namespace tpuvp
