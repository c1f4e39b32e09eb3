#include "platform/analysis/profile/operation_spans.h"

namespace tpuvp {

OperationSpans::OperationSpans(const ChipConfig& chip, int chip_count,
                               const std::vector<int>& chips, const Manifest& manifest,
                               SpanFunction own, const SpanFunction& active)
    : run_(chip.core.clock_mhz), own_(std::move(own)) {
  run_.chip_count = chip_count;
  run_.cores_per_chip = static_cast<int>(chip.core.count);
  run_.collective_regions = manifest.CollectiveRegions();
  for (const int index : chips) {
    RegionLedger& ledger = run_.LedgerOf(index);
    ledger.on_own = [this, index](auto... span) { AddOwn(index, {span...}); };
    ledger.on_active = [active, index](uint64_t region, Cycle start, Cycle end) {
      if (region != 0) active(index, region, start, end);
    };
    for (int core = 0; core < run_.cores_per_chip; ++core) {
      cores_[PeerOf(index, core, run_.cores_per_chip)].ledger = &ledger;
    }
  }
}

void OperationSpans::Finish() {
  for (auto& [chip, ledger] : run_.ledgers) {
    ledger.Close();
    AddOwn(chip, {});
  }
}

void OperationSpans::AddOwn(int chip, const OwnSpan& span) {
  OwnSpan& open = open_spans_[chip];
  if (open.region == span.region && open.end == span.start) {
    open.end = span.end;
    return;
  }
  if (open.region != 0) own_(chip, open.region, open.start, open.end);
  open = span;
}

OperationSpans::Core* OperationSpans::CoreAt(Peer peer) {
  const auto core = cores_.find(peer);
  return core == cores_.end() ? nullptr : &core->second;
}

void OperationSpans::OnIssue(const Entry& entry) {
  Core* core = CoreAt(entry.id.core);
  if (core == nullptr) return;
  core->region = entry.region;
  if (entry.is_command()) core->ledger->Issue(entry);
}

void OperationSpans::OnStart(const Entry& entry, Cycle cycle) {
  Core* core = CoreAt(entry.id.core);
  if (core != nullptr && entry.id.queue != kScalarQueue) core->ledger->Start(entry, cycle);
}

void OperationSpans::OnEnd(const Entry& entry, Cycle cycle) {
  Core* core = CoreAt(entry.id.core);
  if (core == nullptr || entry.id.queue == kScalarQueue) return;
  core->ledger->End(entry, cycle);
  if (entry.kind != EntryKind::kWait) return;
  core->ledger->Resume(entry.id, entry.region, core->releasers[entry.id.queue],
                       entry.counted_cycles, cycle);
}

void OperationSpans::OnSignalLanded(Peer peer, const SyncRequest& signal, Cycle /*cycle*/) {
  Core* core = CoreAt(peer);
  if (core == nullptr) return;
  const Peer sender = signal.origin.core;
  // A ledger treats all the signallers of its own chip alike.
  core->signallers[signal.semaphore] = sender == kHostPeer ? StallReason::kHost
                                       : run_.ChipOf(sender) != run_.ChipOf(peer)
                                           ? StallReason::kOtherChip
                                           : StallReason::kOtherCore;
}

void OperationSpans::OnWaitGranted(const SyncRequest& wait, Cycle /*cycle*/) {
  if (Core* core = CoreAt(wait.origin.core)) {
    core->releasers[wait.origin.queue] = core->signallers[wait.semaphore];
  }
}

void OperationSpans::OnCoreStalled(Peer peer, Cycle cycle) {
  if (Core* core = CoreAt(peer)) core->stall_cycle = cycle;
}

void OperationSpans::OnCoreResumed(Peer peer, StallReason reason, Cycle cycle) {
  Core* core = CoreAt(peer);
  if (core == nullptr || reason == StallReason::kDraining) return;
  core->ledger->Resume({0, peer, kScalarQueue}, core->region, reason, cycle - core->stall_cycle,
                       cycle);
}

}  // namespace tpuvp
