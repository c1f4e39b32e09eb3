#include "models/arch/numerics/approximate.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>

namespace tpuvp {
namespace {

struct Kind {
  std::string_view name;
  int min_bits;
  int max_bits;
  uint64_t (*product)(uint64_t a, uint64_t b, int bits) = nullptr;  // Of a multiplier.
};

constexpr Kind kMultipliers[] = {
    {"exact", 0, 0, [](uint64_t a, uint64_t b, int) { return a * b; }},
    {"drum", 2, 7, DrumProduct},
    {"mitchell", 0, 7, MitchellProduct},
    {"broken_array", 1, 14, BrokenArrayProduct},
    {"roba", 0, 0, [](uint64_t a, uint64_t b, int) { return RobaProduct(a, b); }},
};
constexpr Kind kAdders[] = {{"exact", 0, 0}, {"loa", 1, 16}, {"heaa", 1, 16}, {"truncated", 1, 16}};

template <typename Kinds>
const Kind& KindOf(const Kinds& kinds, const UnitChoice& choice) {
  for (const Kind& kind : kinds) {
    if (kind.name == choice.kind) return kind;
  }
  throw std::invalid_argument("no arithmetic unit is named '" + choice.kind + "'");
}

template <typename Kinds>
std::vector<UnitChoice> AllOf(const Kinds& kinds) {
  std::vector<UnitChoice> choices;
  for (const Kind& kind : kinds) {
    for (int bits = kind.min_bits; bits <= kind.max_bits; ++bits) {
      choices.push_back({std::string(kind.name), bits});
    }
  }
  return choices;
}

std::string Objection(std::string_view key, const Kind& kind, int bits) {
  if (bits >= kind.min_bits && bits <= kind.max_bits) return "";
  const std::string range =
      kind.max_bits == 0 ? "0" : fmt::format("from {} to {}", kind.min_bits, kind.max_bits);
  return fmt::format("{0} is {1}, so {0}_bits must be {2}, not {3}", key, kind.name, range, bits);
}

int WidthOf(uint64_t value) { return value == 0 ? 0 : 64 - __builtin_clzll(value); }

uint64_t LeadingOne(uint64_t value) { return uint64_t{1} << WidthOf(value) >> 1; }

uint64_t LeadingBits(uint64_t value, int bits) {
  const int dropped = std::max(WidthOf(value) - bits, 0);
  return value >> dropped << dropped;
}

// Setting the last kept bit makes up, on average, for the dropped ones.
uint64_t Unbiased(uint64_t value, int bits) {
  const int dropped = WidthOf(value) - bits;
  return dropped > 0 ? (value >> dropped | 1) << dropped : value;
}

uint64_t NearestPowerOfTwo(uint64_t value) {
  const uint64_t below = LeadingOne(value);
  return value != 3 && 2 * value >= 3 * below ? 2 * below : below;
}

}  // namespace

uint64_t DrumProduct(uint64_t a, uint64_t b, int kept_bits) {
  return Unbiased(a, kept_bits) * Unbiased(b, kept_bits);
}

uint64_t MitchellProduct(uint64_t a, uint64_t b, int kept_bits) {
  if (kept_bits > 0) {
    a = LeadingBits(a, kept_bits);
    b = LeadingBits(b, kept_bits);
  }
  // With a = 2^i (1 + x) and b = 2^j (1 + y), these are 2^(i + j) and 2^(i + j) (x + y).
  const uint64_t one = LeadingOne(a) * LeadingOne(b);
  const uint64_t fractions = a * LeadingOne(b) + b * LeadingOne(a) - 2 * one;
  return fractions < one ? one + fractions : 2 * fractions;
}

uint64_t BrokenArrayProduct(uint64_t a, uint64_t b, int dropped_columns) {
  uint64_t product = 0;
  for (int row = 0; row < WidthOf(b); ++row) {
    if (b >> row & 1) product += a << row >> dropped_columns << dropped_columns;
  }
  return product;
}

uint64_t RobaProduct(uint64_t a, uint64_t b) {
  const uint64_t rounded_a = NearestPowerOfTwo(a);
  const uint64_t rounded_b = NearestPowerOfTwo(b);
  return rounded_a * b + rounded_b * a - rounded_a * rounded_b;
}

UnitChoice MultiplierOf(const MxuConfig& mxu) {
  return {mxu.multiplier, static_cast<int>(mxu.multiplier_bits)};
}

UnitChoice AdderOf(const MxuConfig& mxu) { return {mxu.adder, static_cast<int>(mxu.adder_bits)}; }

bool IsApproximate(const MxuConfig& mxu) {
  return mxu.multiplier != "exact" || mxu.adder != "exact";
}

std::vector<UnitChoice> AllMultipliers() { return AllOf(kMultipliers); }

std::vector<UnitChoice> AllAdders() { return AllOf(kAdders); }

std::string ObjectionToArithmetic(const MxuConfig& mxu) {
  const UnitChoice multiplier = MultiplierOf(mxu);
  const UnitChoice adder = AdderOf(mxu);
  const std::string first =
      Objection("mxu.multiplier", KindOf(kMultipliers, multiplier), multiplier.bits);
  return first.empty() ? Objection("mxu.adder", KindOf(kAdders, adder), adder.bits) : first;
}

Multiplier::Multiplier(const UnitChoice& choice) : products_(kMagnitudes * kMagnitudes) {
  const Kind& kind = KindOf(kMultipliers, choice);
  for (size_t i = 0; i < products_.size(); ++i) {
    products_[i] = kind.product(i / kMagnitudes, i % kMagnitudes, choice.bits);
  }
}

Adder::Adder(const UnitChoice& choice)
    : exact_bits_(~0U << choice.bits),
      or_bits_(choice.kind == "truncated" ? 0 : ~exact_bits_),
      carry_bit_(LeadingOne(or_bits_)),
      cleared_bit_(choice.kind == "heaa" ? carry_bit_ : 0) {}

}  // namespace tpuvp
