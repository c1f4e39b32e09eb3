#include "models/kernel/region_ledger.h"

#include <algorithm>
#include <utility>

#include "models/kernel/context.h"

namespace tpuvp {
namespace {

// A chain of this many stretches is charged as it stands, which bounds the memory.
constexpr int kMaxChainLength = 128;
// A wait that need not wait still takes this long to reach its semaphore and come back.
constexpr Cycle kWaitRoundTripCycles = 3;
// The time that the host keeps the chip waiting is no region's.
constexpr uint64_t kHostsTime = UINT64_MAX;

}  // namespace

void RegionLedger::Chain::Extend(uint64_t next_region, Cycle until) {
  if (until <= end) return;
  if (end == 0 || next_region != region) {
    if (end != 0) earlier = std::make_shared<const Chain>(std::move(*this));
    region = next_region;
    ++length;
  }
  end = until;
}

void RegionLedger::Heir::Offer(const Chain& offered, int offered_rank) {
  if (offered_rank > rank) return;
  rank = offered_rank;
  chain = offered;
}

bool RegionLedger::Heir::Succeed(Chain& holder) {
  if (std::exchange(rank, kNone) == kNone) return false;
  holder = std::move(chain);
  return true;
}

RegionLedger::Lane& RegionLedger::LaneOf(const EntryId& id) {
  const int rank = CoreOf(id) * kQueueIdLimit + id.queue;
  uint8_t& number = lane_numbers_[rank];
  if (number == 0) {
    lanes_.push_back({rank});
    number = lanes_.size();
  }
  return lanes_[number - 1];
}

bool RegionLedger::Sends(const Entry& entry) const {
  if (!entry.Is(kDmaCommand) && entry.kind != EntryKind::kSignal) return false;
  const Peer peer = entry.is_command() ? entry.command().Read<DmaDescriptor>().peer : entry.peer;
  return run_->NamesACore(peer) && run_->ChipOf(peer) != run_->ChipOf(entry.id.core);
}

bool RegionLedger::IsCollectiveWait(const Entry& entry) {
  return entry.kind == EntryKind::kWait && !run_->collective_regions.empty() &&
         LaneOf(entry.id).sends && run_->collective_regions.count(entry.region) != 0;
}

bool RegionLedger::Activate(uint64_t region) {
  if (charged_until_ == kNever) charged_until_ = now_;
  for (ActiveRegion& active : active_) {
    if (active.id != region) continue;
    ++active.entries;
    return active.is_collective;
  }
  active_.push_back({region, run_->collective_regions.count(region) != 0, 1, now_});
  return active_.back().is_collective;
}

bool RegionLedger::Deactivate(uint64_t region) {
  const auto active = std::find_if(active_.begin(), active_.end(),
                                   [=](const ActiveRegion& each) { return each.id == region; });
  const bool is_collective = active->is_collective;
  if (--active->entries == 0) {
    AddActive(*active);
    active_.erase(active);
  }
  return is_collective;
}

void RegionLedger::Issue(const Entry& command) {
  std::vector<Issued>& issued = issued_[CoreOf(command.id)];
  if (!issued.empty() && issued.back().region == command.region) issued.pop_back();
  if (issued.size() == kMaxChainLength)
    issued.erase(issued.begin(), issued.begin() + kMaxChainLength / 2);
  issued.push_back({command.region, command.issue_cycle});
}

RegionLedger::Chain RegionLedger::ChainToIssue(const Entry& entry) const {
  Chain chain = scalars_[CoreOf(entry.id)];
  const std::vector<Issued>& issued = issued_[CoreOf(entry.id)];
  const Cycle known = std::max(chain.end, charged_until_);
  auto next = std::partition_point(issued.begin(), issued.end(),
                                   [known](const Issued& each) { return each.cycle <= known; });
  for (; next != issued.end() && next->cycle < entry.issue_cycle; ++next)
    chain.Extend(next->region, next->cycle);
  return chain;
}

void RegionLedger::Start(const Entry& entry, Cycle now) {
  if (!run_->collective_regions.empty() && IsDmaQueue(entry.id.queue) && Sends(entry)) {
    LaneOf(entry.id).sends = true;
  }
  if (!entry.is_command() && !IsCollectiveWait(entry)) return;
  Advance(now);
  if (Activate(entry.region)) return;

  ++running_;
  Lane& lane = LaneOf(entry.id);
  lane.region = entry.region;
  if (lane.running++ > 0 || lane.chain.end == now) return;
  if (entry.issue_cycle < latest_.end) {
    lane.chain = latest_;
    return;
  }
  lane.chain = ChainToIssue(entry);
  lane.chain.Extend(entry.region, now);
  next_scalars_[CoreOf(entry.id)].Offer(lane.chain, lane.rank);
}

void RegionLedger::End(const Entry& entry, Cycle now) {
  if (!entry.is_command() && !IsCollectiveWait(entry)) return;
  Advance(now);
  if (Deactivate(entry.region)) {
    collective_advanced_ = true;
    return;
  }
  --running_;
  Lane& lane = LaneOf(entry.id);
  --lane.running;
  lane.chain.Extend(entry.region, now);
  longest_ = std::max(longest_, lane.chain.length);
  next_latest_.Offer(lane.chain, lane.rank);
}

void RegionLedger::Resume(const EntryId& queue, uint64_t region, StallReason reason,
                          Cycle stalled_cycles, Cycle now) {
  const bool is_hosts = reason == StallReason::kHost;
  // Nothing that this ledger sees has ended such a wait, so the wait itself is a stretch.
  const bool is_outside =
      is_hosts || (reason == StallReason::kOtherChip && !run_->collective_regions.count(region));
  if (stalled_cycles <= kWaitRoundTripCycles || charged_until_ == kNever ||
      (queue.queue != kScalarQueue && !is_outside)) {
    return;
  }
  Advance(now);
  Lane& lane = LaneOf(queue);
  if (lane.running > 0) return;
  lane.chain = latest_;
  if (is_outside) {
    lane.chain.Extend(is_hosts ? kHostsTime : region, now);
    longest_ = std::max(longest_, lane.chain.length);
    next_latest_.Offer(lane.chain, lane.rank);
  }
  if (queue.queue == kScalarQueue) next_scalars_[CoreOf(queue)].Offer(lane.chain, lane.rank);
}

void RegionLedger::Advance(Cycle now) {
  if (now == now_) return;
  EndCycle();
  const Cycle since = std::exchange(now_, now);
  if (running_ > 0 || active_.empty()) return;
  const auto first =
      std::min_element(active_.begin(), active_.end(),
                       [](const ActiveRegion& a, const ActiveRegion& b) { return a.id < b.id; });
  if (latest_.length > 0) SettleLatest();
  // Time in which nothing ran has led up to it.
  (*regions_)[first->id].active_cycles += since - std::min(charged_until_, since);
  Charge(first->id, now);
}

void RegionLedger::EndCycle() {
  for (size_t core = 0; core < scalars_.size(); ++core) next_scalars_[core].Succeed(scalars_[core]);
  const bool collective_advanced = std::exchange(collective_advanced_, false);
  if (!next_latest_.Succeed(latest_) && collective_advanced && running_ > 0) {
    // What waits for a hidden collective follows a command that hides it.
    for (const Lane& lane : lanes_) {
      if (lane.running == 0) continue;
      Chain hiding = lane.chain;
      hiding.Extend(lane.region, now_);
      next_latest_.Offer(hiding, lane.rank);
    }
    next_latest_.Succeed(latest_);
  }
  if (longest_ >= kMaxChainLength) SettleLatest();
}

void RegionLedger::SettleLatest() {
  ChargeChain(latest_);
  latest_ = {};
  scalars_ = {};
  for (Lane& lane : lanes_) lane.chain = {};
  longest_ = 0;
}

void RegionLedger::ChargeChain(const Chain& chain) {
  if (chain.earlier) ChargeChain(*chain.earlier);
  Charge(chain.region, chain.end);
}

void RegionLedger::Charge(uint64_t region, Cycle until) {
  if (until <= charged_until_) return;
  const Cycle from = std::exchange(charged_until_, until);
  if (region == kHostsTime) return;
  (*regions_)[region].own_cycles += until - from;
  if (on_own) on_own(region, from, until);
}

void RegionLedger::AddActive(const ActiveRegion& region) {
  if (region.since == now_) return;
  (*regions_)[region.id].active_cycles += now_ - region.since;
  if (on_active) on_active(region.id, region.since, now_);
}

void RegionLedger::Close() {
  EndCycle();
  SettleLatest();
  for (const ActiveRegion& region : std::exchange(active_, {})) AddActive(region);
  for (Lane& lane : lanes_) lane.running = 0;
  running_ = 0;
  issued_ = {};
  charged_until_ = kNever;
}

void RegionLedger::AddPending(RegionTable& regions) const {
  RegionLedger copy = *this;
  copy.regions_ = &regions;
  copy.Close();
}

}  // namespace tpuvp
