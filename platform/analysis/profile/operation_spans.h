#pragma once

#include <functional>
#include <map>
#include <vector>

#include "models/arch/program/manifest.h"
#include "models/kernel/context.h"
#include "models/kernel/observer.h"

namespace tpuvp {

// When regions had their own time on some chips, and when they were under way. It feeds ledgers
// like those that the report's times come from, so the spans add up to those.
class OperationSpans final : public Observer {
 public:
  using SpanFunction = std::function<void(int chip, uint64_t region, Cycle start, Cycle end)>;

  // A chip's own spans come in the order of time, as do each region's active ones. Both come late,
  // and neither for what lies outside all regions.
  OperationSpans(const ChipConfig& chip, int chip_count, const std::vector<int>& chips,
                 const Manifest& manifest, SpanFunction own, const SpanFunction& active);

  // Gives the spans that are left.
  void Finish();

  void OnIssue(const Entry& entry) override;
  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) override;
  void OnWaitGranted(const SyncRequest& wait, Cycle cycle) override;
  void OnCoreStalled(Peer core, Cycle cycle) override;
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override;

 private:
  struct Core {
    RegionLedger* ledger = nullptr;
    uint64_t region = 0;  // Of its last entry.
    Cycle stall_cycle = 0;
    // Who last signalled each semaphore, and who ended each queue's wait.
    std::map<SemaphoreId, StallReason> signallers;
    std::map<QueueId, StallReason> releasers;
  };

  struct OwnSpan {
    uint64_t region = 0;
    Cycle start = 0;
    Cycle end = 0;
  };

  // Joins the pieces in which a ledger charges a region.
  void AddOwn(int chip, const OwnSpan& span);
  // Null if its chip is not followed.
  Core* CoreAt(Peer peer);

  RunContext run_;
  SpanFunction own_;
  std::map<int, OwnSpan> open_spans_;  // By chip.
  std::map<Peer, Core> cores_;
};

}  // namespace tpuvp
