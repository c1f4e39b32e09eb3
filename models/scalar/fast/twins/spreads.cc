#include "models/scalar/fast/twins/spreads.h"

#include <algorithm>
#include <utility>

#include "models/scalar/fast/digest.h"

namespace tpuvp {

bool Spreads::Question::operator==(const Question& other) const {
  return operation == other.operation &&
         std::equal(operands.begin(), operands.end(), other.operands.begin(),
                    [](Varied a, Varied b) { return a.value == b.value && a.spread == b.spread; });
}

size_t Spreads::QuestionHash::operator()(const Question& question) const noexcept {
  Digest digest;
  for (const Varied& operand : question.operands) digest.Add(operand.value).Add(operand.spread);
  return digest.Add(question.operation).value();
}

SpreadId Spreads::Sum(SpreadId a, SpreadId b, uint64_t factor) {
  if (b == kSameOnAll) return a;
  if (a == kSameOnAll && factor == 1) return b;
  return Derive(kSumOfSpreads, {{{0, a}, {0, b}, {factor}}},
                [](const Coordinates&, uint64_t x, uint64_t y, uint64_t by) { return x + y * by; });
}

SpreadId Spreads::BitField(Varied whole, uint64_t shift, uint64_t mask) {
  const Spread& spread = spreads_[whole.spread];
  const uint64_t low = whole.value & mask;
  const bool never_carries = -static_cast<uint64_t>(spread.least) <= low &&
                             static_cast<uint64_t>(spread.most) <= mask - low;
  if (shift == 0 && (never_carries || ~mask == 0)) return whole.spread;
  return Derive(kBitFieldSpread, {{whole, {shift}, {mask}}},
                [](const Coordinates&, uint64_t value, uint64_t by, uint64_t bits) {
                  return value >> by & bits;
                });
}

Coordinates Spreads::LengthsAlong(AxisSet axes) const {
  Coordinates lengths;
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    lengths[axis] = (axes & AxisBit(axis)) != 0 ? fold_.topology().length(axis) : 1;
  }
  return lengths;
}

Spread Spreads::Shaped(AxisSet axes, std::vector<uint64_t> offsets) const {
  Spread spread{axes, {}, std::move(offsets)};
  const Coordinates lengths = LengthsAlong(axes);
  for (int axis = kTorusAxes - 1, stride = 1; axis >= 0; stride *= lengths[axis--]) {
    if (lengths[axis] > 1) spread.strides[axis] = stride;
  }
  return spread;
}

SpreadId Spreads::Intern(AxisSet axes, std::vector<uint64_t> values) {
  const Spread whole = Shaped(axes, std::move(values));
  AxisSet varying = 0;
  ForEachTwin(axes, [&](const Coordinates& twin) {
    const uint64_t value = whole.At(twin);
    if (value != whole.At({0, twin[1], twin[2]})) varying |= AxisBit(0);
    if (value != whole.At({twin[0], 0, twin[2]})) varying |= AxisBit(1);
    if (value != whole.At({twin[0], twin[1], 0})) varying |= AxisBit(2);
  });
  if (varying == 0) return kSameOnAll;

  Spread spread = Shaped(varying, {});
  Digest digest;
  ForEachTwin(varying, [&](const Coordinates& twin) {
    const auto offset = static_cast<int64_t>(whole.At(twin) - whole.offsets[0]);
    spread.offsets.push_back(offset);
    spread.least = std::min(spread.least, offset);
    spread.most = std::max(spread.most, offset);
    spread.any_bits |= offset;
    digest.Add(offset);
  });

  const auto [first, last] = by_digest_.equal_range(digest.value());
  for (auto known = first; known != last; ++known) {
    const Spread& other = spreads_[known->second];
    if (other.axes == varying && other.offsets == spread.offsets) return known->second;
  }
  words_ += spread.offsets.size() + sizeof spread / sizeof(uint64_t);
  spreads_.push_back(std::move(spread));
  return by_digest_.emplace(digest.value(), spreads_.size() - 1)->second;
}

}  // namespace tpuvp
