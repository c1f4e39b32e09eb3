#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "models/arch/isa/queues.h"
#include "models/arch/program/steering.h"
#include "models/kernel/counters.h"
#include "models/kernel/cycle.h"
#include "models/kernel/energy.h"
#include "models/kernel/failure.h"
#include "models/kernel/fold.h"
#include "models/kernel/region_ledger.h"
#include "models/kernel/vmem_use.h"

namespace tpuvp {

class Agenda;
class FaultLedger;
class HostThreads;
class Observer;

// Seeded extra latency, which shakes out what one timing hides.
struct Jitter {
  uint64_t seed = 0;
  Cycle max_cycles = 0;  // 0 is off.

  // What a user gets, who gives only a seed.
  static Jitter Seeded(uint64_t seed) { return {seed, 2000}; }

  // Depends only on the seed and the keys, so not on the order of calls.
  Cycle CyclesFor(uint64_t who, uint64_t what) const { return max_cycles ? Draw(who, what) : 0; }
  Cycle Draw(uint64_t who, uint64_t what) const;
};

// What all blocks of a run share: settings, and places to report to. Nothing that a block writes
// here changes what another does.
struct RunContext {
  explicit RunContext(double clock_mhz) : clock(clock_mhz) {}

  Clock clock;
  int chip_count = 1;
  int cores_per_chip = 1;
  int queue_depth = 32;
  int semaphores = UINT16_MAX;
  bool timing_only = false;
  // A user's platform may write it without the chip knowing.
  bool hbm_is_external = false;
  SteeringPlan steering;
  // Where the units of a timing-only run take turns to compute what steers. Made on first use.
  std::shared_ptr<uint8_t[]> vmem_image;
  // For tensor arithmetic. Null if it has only the kernel's thread.
  std::shared_ptr<HostThreads> threads;
  Jitter jitter;
  Fold fold;
  // Null if no fault is injected.
  std::shared_ptr<FaultLedger> faults;
  // By chip. Empty if every block has a process of its own.
  std::vector<Agenda*> agendas;

  FailureLog failures;
  RegionTable regions;
  std::set<uint64_t> collective_regions;
  std::map<int, RegionLedger> ledgers;  // By chip.
  // Absent if the program declares its use of memory.
  std::optional<VmemUse> vmem_use;
  PowerMeter power;
  Observer* observer = nullptr;

  RegionLedger& LedgerOf(int chip) {
    return ledgers.try_emplace(chip, *this, regions).first->second;
  }
  // `regions`, with what the ledgers and `vmem_use` still hold.
  RegionTable RegionsSoFar() const;
  // Restarts the clock, and forgets what earlier jobs reported. Returns what Block::BeginJob needs.
  Cycle BeginJob();

  // For a peer that names a core.
  int ChipOf(Peer peer) const { return static_cast<int>(peer - 1) / cores_per_chip; }
  int CoreOf(Peer peer) const { return static_cast<int>(peer - 1) % cores_per_chip; }
  bool NamesACore(Peer peer) const {
    return peer - 1 < static_cast<Peer>(chip_count * cores_per_chip);
  }
};

// Where a block stands. A block of the whole chip has core 0.
struct Place {
  RunContext* run = nullptr;
  int chip = 0;
  int core = 0;

  Peer peer() const { return PeerOf(chip, core, run->cores_per_chip); }
};

}  // namespace tpuvp
