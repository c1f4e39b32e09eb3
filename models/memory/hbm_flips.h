#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/arch/chip/tables/hbm.h"
#include "models/kernel/fault_ledger.h"

namespace tpuvp {

// The flipped bits of a chip's HBM, and its ECC. Offsets count from its first byte. It needs no
// kernel: a flip takes place when the memory is next used.
class HbmFlips {
 public:
  using Flipper = std::function<void(uint64_t offset, uint8_t mask)>;

  // `flip` changes a stored byte. ECC lets no wrong bit out, so it is called only without.
  HbmFlips(FaultLedger& ledger, std::vector<FaultId> ids, const HbmConfig& config, Flipper flip);

  void AdvanceTo(Cycle now);
  Cycle now() const { return now_; }

  // Whether an access of these bytes could meet a flip.
  bool AnyWithin(uint64_t offset, uint64_t bytes) const;
  // Returns the offset of the first word that ECC cannot correct.
  std::optional<uint64_t> Read(uint64_t offset, uint64_t bytes, const Occasion& occasion);
  void Write(uint64_t offset, uint64_t bytes, const Occasion& occasion);

 private:
  // By the number of the bit in the whole memory.
  using Flips = std::map<uint64_t, FaultId>;

  // The first flip in the word that holds a byte, or later.
  Flips::const_iterator FromWordOf(uint64_t offset) const;

  FaultLedger& ledger_;
  const std::vector<FaultId> ids_;
  const bool has_ecc_;
  const uint64_t word_bytes_;
  const Flipper flip_;
  size_t taken_ = 0;
  Cycle now_ = 0;
  Flips flips_;
};

std::string UncorrectableText(uint64_t address);

}  // namespace tpuvp
