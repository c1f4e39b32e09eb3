#include "models/scalar/fast/rhythm.h"

#include <algorithm>
#include <utility>

#include "models/scalar/fast/digest.h"

namespace tpuvp {
namespace {

// Modulo a power of two, streams as regular as a loop nest's can collide.
constexpr uint64_t kPrime = (uint64_t{1} << 61) - 1;
constexpr uint64_t kRadix = 0x14d0'49bb'1331'11eb;

uint64_t Reduced(WideProduct value) {
  const uint64_t sum = (static_cast<uint64_t>(value) & kPrime) + static_cast<uint64_t>(value >> 61);
  return sum >= kPrime ? sum - kPrime : sum;
}

}  // namespace

void StreamHash::Add(uint64_t signature) {
  ++count;
  sum = Reduced(WideProduct{sum} * kRadix + (signature >> 4));
}

uint64_t StreamHash::Since(const StreamHash& earlier) const {
  uint64_t shifted = earlier.sum;
  uint64_t power = kRadix;
  for (uint64_t left = count - earlier.count; left != 0; left /= 2) {
    if (left % 2 != 0) shifted = Reduced(WideProduct{shifted} * power);
    power = Reduced(WideProduct{power} * power);
  }
  return Reduced(sum + kPrime - shifted);
}

Rhythm::Advice Rhythm::Meet(uint64_t signature, uint64_t entries) {
  if (anchors_.size() == kMaxAnchors) anchors_.clear();
  const auto [found, is_new] = anchors_.try_emplace(signature);
  Anchor& anchor = found->second;
  const uint64_t gap = entries - std::exchange(anchor.last_entries, entries);
  if (is_new || gap == 0) return {};

  Advice advice;
  if (anchor.occurrences_left > 0) {
    const uint64_t length = entries - anchor.first_entries;
    const bool has_overrun = length > 2 * anchor.expected_entries;
    if (--anchor.occurrences_left > 0 && !has_overrun) return {};
    anchor.occurrences_left = 0;
    // A long gap may have been the way round to an inner loop, and must not keep the outer waiting.
    const bool was_short = 2 * length < anchor.expected_entries;
    if (was_short) next_trial_entries_[anchor.scale] = 0;
    (has_overrun || was_short ? advice.abandons : advice.ends) = anchor.scale;
  }

  const int scale = (63 - __builtin_clzll(gap)) / 2;
  if (entries < next_trial_entries_[scale]) return advice;
  // A power of two, since double buffers and tile grids make periods of several turns.
  uint64_t turns = 1;
  while (turns * gap < least_entries_) turns *= 2;
  anchor = {entries, turns, entries, turns * gap, scale};
  next_trial_entries_[scale] = entries + std::max(turns * gap / 4, 2 * least_entries_);
  advice.begins = scale;
  return advice;
}

}  // namespace tpuvp
