#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>

namespace tpuvp {

// A rolling hash of the signatures of a core's TPU instructions, from which that of any stretch of
// them follows.
struct StreamHash {
  void Add(uint64_t signature);
  // Of those that came after `earlier`.
  uint64_t Since(const StreamHash& earlier) const;

  uint64_t count = 0;
  uint64_t sum = 0;
};

// Proposes stretches of a core's entries that may be whole periods of a loop. Each runs from one
// occurrence of an instruction with some signature to a later one. Nothing relies on its guesses.
class Rhythm {
 public:
  struct Advice {
    // The scales of the trials concerned.
    std::optional<int> ends;
    std::optional<int> abandons;
    std::optional<int> begins;
  };

  explicit Rhythm(uint64_t least_entries) : least_entries_(least_entries) {}

  // `entries` is how many the core has issued or skipped so far.
  Advice Meet(uint64_t signature, uint64_t entries);

 private:
  static constexpr size_t kMaxAnchors = 1 << 20;

  struct Anchor {
    uint64_t last_entries = 0;
    // Of its trial, if it has occurrences left.
    uint64_t occurrences_left = 0;
    uint64_t first_entries = 0;
    uint64_t expected_entries = 0;
    int scale = 0;
  };

  const uint64_t least_entries_;
  std::unordered_map<uint64_t, Anchor> anchors_;
  // By scale. Trials cost time, so those of one scale begin some way apart.
  std::array<uint64_t, 32> next_trial_entries_{};
};

}  // namespace tpuvp
