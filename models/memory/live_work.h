#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/kernel/context.h"
#include "models/kernel/entry.h"
#include "models/memory/known_bytes.h"

namespace tpuvp {

// Decides, by the run's SteeringPlan, which of one unit's results a timing-only run keeps.
class LiveBudget {
 public:
  explicit LiveBudget(const SteeringPlan& plan) : plan_(plan) {}

  // Of an operand that has `bytes` between these addresses.
  bool AdmitsResult(uint64_t first, uint64_t end, uint64_t bytes) const {
    return plan_.is_declared() ? plan_.Covers(first, end) : AdmitsBytes(bytes);
  }
  bool AdmitsBytes(uint64_t bytes) const {
    return plan_.is_declared() || bytes <= kFreeBytes ||
           spent_bytes_ + bytes <= plan_.budget_bytes();
  }
  void Spend(uint64_t bytes) { spent_bytes_ += bytes > kFreeBytes ? bytes : 0; }
  uint64_t memory_bytes() const { return plan_.is_declared() ? UINT64_MAX : plan_.budget_bytes(); }
  void Renew() { spent_bytes_ = 0; }

 private:
  // So few take about as long to compute as their command takes to simulate.
  static constexpr uint64_t kFreeBytes = 4096;

  const SteeringPlan& plan_;
  uint64_t spent_bytes_ = 0;
};

// What a unit that works on VMEM does to its values in a timing-only run: a command whose operands
// are all known is computed, if the budget admits it, and any other's results become unknown.
class LiveWork {
 public:
  // Takes the byte at kVmemBase of an image that holds just the command's operands.
  using Computation = std::function<void(uint8_t* vmem)>;

  LiveWork(RunContext& run, uint64_t vmem_bytes, VectorShape shape = {})
      : run_(run), vmem_bytes_(vmem_bytes), shape_(shape), budget_(run.steering) {}

  // Until this is called, it does nothing.
  void Attach(KnownBytes& vmem) { known_ = &vmem; }
  void Renew() { budget_.Renew(); }

  // False for most commands, and quick.
  bool Concerns(const Command& command) const {
    const bool reads = command.work.bytes_read[static_cast<size_t>(MemorySpace::kVmem)] != 0;
    return known_ != nullptr && !(reads && known_->empty());
  }
  // For a command that is ending. Without a computation, its results are unknown.
  void Follow(const Command& command, const Computation& compute);

 private:
  bool IsLive() const;
  void Compute(const Computation& compute);

  RunContext& run_;
  const uint64_t vmem_bytes_;
  const VectorShape shape_;
  LiveBudget budget_;
  KnownBytes* known_ = nullptr;
  std::vector<Footprint> footprints_;  // Of the command at hand.
};

}  // namespace tpuvp
