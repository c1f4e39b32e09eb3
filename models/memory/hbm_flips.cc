#include "models/memory/hbm_flips.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <iterator>
#include <utility>

#include "models/arch/isa/memory_map.h"

namespace tpuvp {

HbmFlips::HbmFlips(FaultLedger& ledger, std::vector<FaultId> ids, const HbmConfig& config,
                   Flipper flip)
    : ledger_(ledger),
      ids_(std::move(ids)),
      has_ecc_(config.ecc),
      word_bytes_(config.ecc ? config.ecc_word_bytes : 1),
      flip_(std::move(flip)) {}

void HbmFlips::AdvanceTo(Cycle now) {
  now_ = std::max(now_, now);
  for (; taken_ < ids_.size() && ledger_[ids_[taken_]].cycle <= now; ++taken_) {
    const PlannedFault& fault = ledger_[ids_[taken_]];
    const uint64_t bit = (fault.address - kHbmBase) * CHAR_BIT + fault.bit;
    if (!has_ecc_) flip_(bit / CHAR_BIT, 1 << bit % CHAR_BIT);
    // A second flip of a bit puts it right.
    if (const auto [flip, is_new] = flips_.try_emplace(bit, ids_[taken_]); !is_new) {
      ledger_.Record(flip->second, FaultEffect::kOverwritten, {fault.cycle});
      flips_.erase(flip);
    }
  }
}

HbmFlips::Flips::const_iterator HbmFlips::FromWordOf(uint64_t offset) const {
  return flips_.lower_bound((offset - offset % word_bytes_) * CHAR_BIT);
}

bool HbmFlips::AnyWithin(uint64_t offset, uint64_t bytes) const {
  return FromWordOf(offset) != FromWordOf(offset + bytes - 1 + word_bytes_);
}

std::optional<uint64_t> HbmFlips::Read(uint64_t offset, uint64_t bytes, const Occasion& occasion) {
  std::optional<uint64_t> uncorrectable;
  const auto end = FromWordOf(offset + bytes - 1 + word_bytes_);
  for (auto flip = FromWordOf(offset); flip != end;) {
    const uint64_t word = flip->first / CHAR_BIT / word_bytes_ * word_bytes_;
    const auto next_word = FromWordOf(word + word_bytes_);
    FaultEffect effect = has_ecc_ ? FaultEffect::kCorrected : FaultEffect::kCorrupted;
    if (has_ecc_ && std::next(flip) != next_word) {
      effect = FaultEffect::kUncorrectable;
      uncorrectable = uncorrectable.value_or(word);
    }
    for (; flip != next_word; ++flip) ledger_.Record(flip->second, effect, occasion);
  }
  return uncorrectable;
}

void HbmFlips::Write(uint64_t offset, uint64_t bytes, const Occasion& occasion) {
  const auto end = flips_.lower_bound((offset + bytes) * CHAR_BIT);
  for (auto flip = flips_.lower_bound(offset * CHAR_BIT); flip != end; flip = flips_.erase(flip)) {
    ledger_.Record(flip->second, FaultEffect::kOverwritten, occasion);
  }
}

std::string UncorrectableText(uint64_t address) {
  return fmt::format("uncorrectable ECC error: HBM at {:#x} has several flipped bits in one word",
                     address);
}

}  // namespace tpuvp
