#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>

#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/units.h"
#include "models/arch/numerics/array_format.h"
#include "models/kernel/cycle.h"

namespace tpuvp {

// How the integer sums of approximate MXUs differ from exact ones, command by command.
struct ArithmeticError {
  uint64_t results = 0;
  uint64_t wrong_results = 0;
  uint64_t exact_magnitude_sum = 0;
  uint64_t error_magnitude_sum = 0;
  int64_t error_sum = 0;
  uint64_t largest_error = 0;

  ArithmeticError& operator+=(const ArithmeticError& other);
};

// What commands did, in the terms that time and energy are reported in.
struct Work {
  uint64_t macs = 0;         // Useful ones on any unit, with f32 passes counted once.
  uint64_t mxu_macs = 0;     // Those of them that MXUs did.
  uint64_t padded_macs = 0;  // All that the array performed, useful or not.
  // The multiplications that those took, by ArrayFormat: every pass of a wide type counts.
  std::array<uint64_t, kArrayFormats> products{};
  uint64_t array_cycles = 0;         // In which an MXU's array could take no other rows.
  uint64_t array_written_bytes = 0;  // MatmulTiming::written_bytes.
  uint64_t vector_ops = 0;           // One for each active lane of each instruction.
  uint64_t remote_bytes = 0;         // Sent to other chips.
  uint64_t hbm_cycles = 0;           // For which copies would hold HBM, each on its own.
  // By MemorySpace.
  std::array<uint64_t, std::size(kMemoryWindows)> bytes_read{};
  std::array<uint64_t, std::size(kMemoryWindows)> bytes_written{};
  ArithmeticError error;

  void AddRead(MemorySpace space, uint64_t bytes) {
    bytes_read[static_cast<size_t>(space)] += bytes;
  }
  void AddWrite(MemorySpace space, uint64_t bytes) {
    bytes_written[static_cast<size_t>(space)] += bytes;
  }
  Work& operator+=(const Work& other);
};

// A stall on a semaphore is put down to whoever sent the signal that ended it. The first
// reasons are this core's units.
enum class StallReason : uint8_t {
  kOtherCore = std::size(kUnits),
  kOtherChip,
  kHost,
  kQueueFull,   // Scalar core only.
  kDraining,    // Scalar core only: its exit waits for its queues to empty.
  kUnfinished,  // The run ended during the stall.
};
inline constexpr size_t kStallReasons = static_cast<size_t>(StallReason::kUnfinished) + 1;

constexpr StallReason StallOn(UnitKind unit) { return static_cast<StallReason>(unit); }

constexpr std::string_view NameOf(StallReason reason) {
  constexpr std::string_view kOthers[] = {"other_core", "other_chip", "host",
                                          "queue_full", "draining",   "unfinished"};
  const auto index = static_cast<size_t>(reason);
  return index < std::size(kUnits) ? kUnits[index].name : kOthers[index - std::size(kUnits)];
}

// A queue is busy while any of its commands runs, stalled while none does and a wait holds it, and
// otherwise idle. The scalar core is queue 0.
struct QueueCounters {
  QueueId queue = 0;
  Cycle busy_cycles = 0;
  Cycle stalled_cycles = 0;
  Cycle idle_cycles = 0;
  // By StallReason. They sum to stalled_cycles.
  std::array<Cycle, kStallReasons> stall_cycles{};
  uint64_t commands = 0;
  uint64_t waits = 0;
  uint64_t signals = 0;
  Work work;
};

// The commands of one region, over all chips.
struct RegionCounters {
  Cycle first_cycle = kNever;  // Of the first start.
  Cycle last_cycle = 0;        // Of the last end.
  // From each chip's RegionLedger, summed: what it cost, and for how long it was under way.
  Cycle own_cycles = 0;
  Cycle active_cycles = 0;
  // By UnitKind, summed over queues. Where commands of a queue overlap, the earlier one counts.
  std::array<Cycle, std::size(kUnits)> busy_cycles{};
  uint64_t commands = 0;
  Work work;
  uint64_t vmem_bytes = 0;  // Its part of VmemUse.
};

// By region id. It holds only sums and extremes, so the order of updates cannot matter.
using RegionTable = std::map<uint64_t, RegionCounters>;

}  // namespace tpuvp
