#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace tpuvp {

// A position in one thread, which is a sequence of events that happen in order.
struct Epoch {
  uint32_t thread = 0;
  uint64_t position = UINT64_MAX;  // By default one that no clock reaches.
};

// For each thread, how much of it is known to have happened. A clock is an immutable trie whose
// copies share nodes, so a copy is free and a join costs only where two clocks differ. That keeps a
// pod's clocks from taking memory quadratic in its size.
class VectorClock {
 public:
  struct Weighted {
    const VectorClock* clock;
    uint64_t weight;
  };

  // Clocks that meet must have the same number of threads.
  explicit VectorClock(uint32_t threads = 1);

  uint64_t PositionOf(uint32_t thread) const;
  bool Covers(Epoch epoch) const { return PositionOf(epoch.thread) >= epoch.position; }
  // Only tells that nothing has changed, not that two clocks are equal.
  bool IsSameAs(const VectorClock& other) const { return root_ == other.root_; }

  void Raise(Epoch epoch);
  void Join(const VectorClock& other);
  // Joins what every choice of `clocks` with at least the weight `needed` knows between them.
  void JoinQuorum(const std::vector<Weighted>& clocks, uint64_t needed);

 private:
  std::shared_ptr<const void> root_;  // Null for all zeros.
  int height_ = 0;
};

}  // namespace tpuvp
