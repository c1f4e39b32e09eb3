#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "models/kernel/counters.h"
#include "models/kernel/entry.h"

namespace tpuvp {

struct RunContext;

// Divides the time of one chip among regions, by what each costs the run.
//
// A command follows from whatever happened last before it started: its own issue, or the end of
// another command. That links commands into chains, and the chain that ends last is charged. Work
// that ran beside it is hidden, and costs nothing.
//
// A collective is under way while one of its commands runs, or one of its waits holds a DMA queue
// that sends to other chips. It is charged while no other region's command runs.
//
// Cycles must not fall from one call to the next, but Issue may run ahead. The order of a cycle's
// calls does not matter.
class RegionLedger {
 public:
  using SpanFunction = std::function<void(uint64_t region, Cycle start, Cycle end)>;

  // Adds to the own and the active cycles in `regions`.
  RegionLedger(const RunContext& run, RegionTable& regions) : run_(&run), regions_(&regions) {}

  void Issue(const Entry& command);
  // Of any entry of a unit's queue.
  void Start(const Entry& entry, Cycle now);
  void End(const Entry& entry, Cycle now);
  // A queue or a scalar core goes on after a stall in this region.
  void Resume(const EntryId& queue, uint64_t region, StallReason reason, Cycle stalled_cycles,
              Cycle now);
  // Charges all up to the last call, and forgets what is still running.
  void Close();
  // Adds what Close would charge.
  void AddPending(RegionTable& regions) const;

  // A region's spans, as they are added.
  SpanFunction on_own;
  SpanFunction on_active;

 private:
  // A stretch of one region, and those before it, back to the last cycle that has been charged.
  struct Chain {
    uint64_t region = 0;
    Cycle end = 0;  // 0 if it is empty.
    int length = 0;
    std::shared_ptr<const Chain> earlier;

    void Extend(uint64_t next_region, Cycle until);
  };
  // The chain that a cycle leaves to the next: of those offered, that of the lowest rank.
  struct Heir {
    static constexpr int kNone = INT32_MAX;
    int rank = kNone;
    Chain chain;

    void Offer(const Chain& offered, int offered_rank);
    // Returns whether there was one.
    bool Succeed(Chain& holder);
  };
  // A queue of a core.
  struct Lane {
    int rank = 0;
    int running = 0;
    bool sends = false;
    uint64_t region = 0;  // Of the last command to start.
    Chain chain;
  };
  // The last of the commands of one region that a scalar core issued in a row.
  struct Issued {
    uint64_t region;
    Cycle cycle;
  };
  struct ActiveRegion {
    uint64_t id;
    bool is_collective;
    int entries;
    Cycle since;
  };

  // A chip's cores, of which there are at most two, have consecutive numbers.
  static int CoreOf(const EntryId& id) { return static_cast<int>(id.core % 2); }
  Lane& LaneOf(const EntryId& id);
  bool Sends(const Entry& entry) const;
  bool IsCollectiveWait(const Entry& entry);
  // The chain of the entry's scalar core, with what it has issued since, up to that entry.
  Chain ChainToIssue(const Entry& entry) const;
  // Each returns whether the region is a collective.
  bool Activate(uint64_t region);
  bool Deactivate(uint64_t region);

  void Advance(Cycle now);
  void EndCycle();
  // Charges that chain, from whose end all others then start again.
  void SettleLatest();
  void ChargeChain(const Chain& chain);
  void Charge(uint64_t region, Cycle until);
  void AddActive(const ActiveRegion& region);

  const RunContext* run_;
  RegionTable* regions_;
  std::vector<Lane> lanes_;
  // By rank: one more than its place in `lanes_`, or 0.
  std::array<uint8_t, size_t{2} * kQueueIdLimit> lane_numbers_{};
  std::vector<ActiveRegion> active_;
  int running_ = 0;  // Commands, but those of collectives.

  Cycle now_ = 0;
  Cycle charged_until_ = kNever;
  // Of the last command to end before this cycle, and of each scalar core.
  Chain latest_;
  Heir next_latest_;
  std::array<Chain, 2> scalars_;
  std::array<Heir, 2> next_scalars_;
  std::array<std::vector<Issued>, 2> issued_;
  int longest_ = 0;
  bool collective_advanced_ = false;
};

}  // namespace tpuvp
