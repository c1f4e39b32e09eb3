#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "models/arch/isa/counter_events.h"
#include "models/arch/isa/queues.h"

namespace tpuvp {

// How far a core has come since its launch.
struct CoreProgress {
  uint64_t cycles = 0;
  uint64_t instructions = 0;
};

// mcycle, minstret and the mhpmcounters, with the CSRs that control them.
class PerformanceCounters {
 public:
  // Nothing, or false, for another CSR.
  std::optional<uint64_t> Read(uint32_t csr, CoreProgress progress) const;
  bool Write(uint32_t csr, uint64_t value, CoreProgress progress);

  // Whether the CSR depends on what the units have reported so far, or changes how that counts.
  static bool ConcernsUnits(uint32_t csr);
  bool counts_events() const { return selected_ != 0; }
  void Add(CounterEvent event, QueueId queue, uint64_t amount);

 private:
  static constexpr int kCounters = 32;

  // What a counter has gained from the core's progress alone.
  uint64_t Drift(int counter, CoreProgress progress) const;

  // Less their drift.
  std::array<uint64_t, kCounters> values_{};
  std::array<uint64_t, kCounters> events_{};
  // A bit for each counter.
  uint32_t inhibited_ = 0;
  uint32_t selected_ = 0;
};

}  // namespace tpuvp
