#include "models/ici/link.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/kernel/draw.h"
#include "support/arithmetic.h"

namespace tpuvp {

Link::Link(const IciConfig& config, double bytes_per_cycle, TraceScope scope)
    : payload_bytes_(config.packet_payload_bytes),
      header_bytes_(config.packet_header_bytes),
      granule_bytes_(GranuleBytes(config)),
      bytes_per_cycle_(bytes_per_cycle) {
  credit_bytes_.fill(config.buffer_bytes);
  if (!scope) return;
  state_probe_ = scope.State("state", {"idle", "busy", "stalled"});
  sent_probe_ = scope.Number("sent_bytes", 64);
  waiting_probe_ = scope.Number("waiting_bytes", 32);
}

void Link::Enqueue(Waiting granule) {
  const int lane = granule.packet->detour.empty()
                       ? granule.input * 2 + (granule.packet->channel == kHighChannel ? 1 : 0)
                       : kDetourLane;
  waiting_probe_.Add(granule.since, granule.bytes());
  waiting_.Push(lanes_[lane], waiting_.Add(std::move(granule)));
  occupied_lanes_ |= 1U << lane;
}

Link::Waiting Link::Dequeue(int lane, Cycle now) {
  const auto index = waiting_.Pop(lanes_[lane]);
  Waiting granule = std::move(waiting_[index]);
  waiting_.Remove(index);
  if (lanes_[lane].empty()) occupied_lanes_ &= ~(1U << lane);
  waiting_probe_.Add(now, -int64_t{granule.bytes()});
  return granule;
}

std::vector<Link::Waiting> Link::Evacuate(Cycle now) {
  if (stalled()) {
    counters_.stalled_cycles += now - std::exchange(stalled_since_, kNever);
    state_probe_.Set(now, Activity::kIdle);
  }
  std::vector<Waiting> granules;
  while (occupied_lanes_ != 0) granules.push_back(Dequeue(FirstInTurnOf(occupied_lanes_), now));
  return granules;
}

std::optional<Link::Departure> Link::Arbitrate(Cycle now) {
  if (occupied_lanes_ == 0 || now < free_cycle_) return std::nullopt;
  // A granule that lacks credit keeps its claim, or smaller ones could starve it.
  ChannelSet claimed = kNoChannel;
  for (uint32_t lanes = occupied_lanes_; lanes != 0;) {
    const int lane = FirstInTurnOf(lanes);
    const Waiting& head = HeadOf(lane);
    if (head.channels == kNoChannel) return Start(lane, 0, now);
    if (const auto channel = ChannelWithRoom(head.channels & ~claimed, head.bytes())) {
      credit_bytes_[*channel] -= head.bytes();
      return Start(lane, *channel, now);
    }
    claimed |= head.channels;
    lanes &= ~(1U << lane);
  }
  if (!stalled()) {
    stalled_since_ = now;
    state_probe_.Set(now, Activity::kStalled);
  }
  return std::nullopt;
}

// Oldest first, which is fair to cores however far away they are; taking inputs in turn would halve
// a flow's share at every router. A turn lasts for a granule's worth of bytes, and no core has two
// in a row while another waits.
int Link::FirstInTurnOf(uint32_t lanes) const {
  const auto rank = [&](int lane) {
    const Waiting& head = HeadOf(lane);
    const bool is_last = head.source() == last_source_;
    const bool has_turn_left = run_bytes_ + head.bytes() <= granule_bytes_;
    return std::pair(is_last ? (has_turn_left ? 0 : 2) : 1, head.packet->injection_cycle);
  };
  int best = __builtin_ctz(lanes);
  for (lanes &= lanes - 1; lanes != 0; lanes &= lanes - 1) {
    const int lane = __builtin_ctz(lanes);
    if (rank(lane) < rank(best)) best = lane;
  }
  return best;
}

// The low one first, since a packet that has gone up cannot come down on the same axis.
std::optional<int> Link::ChannelWithRoom(ChannelSet channels, uint32_t bytes) const {
  if (may_overdraw_ && channels == Only(kLowChannel)) return kLowChannel;
  for (int channel = 0; channel < kChannels; ++channel) {
    if ((channels & Only(channel)) != 0 && credit_bytes_[channel] >= bytes) return channel;
  }
  return std::nullopt;
}

Link::Departure Link::Start(int lane, int channel, Cycle now) {
  Waiting granule = Dequeue(lane, now);
  const uint32_t bytes = granule.bytes();
  const uint64_t packets = std::max<int64_t>(CeilDiv(bytes, payload_bytes_), 1);
  const uint64_t wire_bytes = bytes + packets * header_bytes_ +
                              Retry(packets, std::min(bytes, payload_bytes_) + header_bytes_);
  if (granule.source() != last_source_) run_bytes_ = 0;
  last_source_ = granule.source();
  run_bytes_ += std::max(bytes, header_bytes_);

  counters_.bytes += bytes;
  counters_.packets += packets;
  sent_probe_.Set(now, counters_.bytes);

  // Cut-through: the tail cannot leave before it has come, as from a slower link.
  const Cycle tail_cycle =
      std::max(Occupy(wire_bytes, now), granule.since + granule.packet->tail_cycles);
  if (granule.channels != kNoChannel && credit_bytes_[channel] < 0) {
    counters_.overdrawn_cycles += free_cycle_ - busy_cycle_;
  }
  return {std::move(granule), static_cast<uint8_t>(channel), tail_cycle};
}

Link::Span Link::SendSignal(Cycle now) {
  ++counters_.signals;
  ++counters_.packets;
  Occupy(header_bytes_ + Retry(1, header_bytes_), now);
  const Cycle head_cycle = std::max(now, signal_free_cycle_) + last_retries_ * loss_.retry_cycles;
  signal_free_cycle_ = head_cycle + static_cast<Cycle>(std::ceil(header_bytes_ / bytes_per_cycle_));
  return {head_cycle, signal_free_cycle_};
}

uint64_t Link::Retry(uint64_t packets, uint64_t packet_bytes) {
  last_retries_ = 0;
  if (loss_.share == 0) return 0;
  for (uint64_t sent = 0; sent < packets;) {
    ++(KeyedShare(loss_.seed, 0, loss_.attempts++) < loss_.share ? last_retries_ : sent);
  }
  const auto idle_bytes = static_cast<uint64_t>(loss_.retry_cycles * bytes_per_cycle_);
  return last_retries_ * (packet_bytes + idle_bytes);
}

Cycle Link::Occupy(uint64_t wire_bytes, Cycle now) {
  if (stalled()) counters_.stalled_cycles += now - std::exchange(stalled_since_, kNever);
  if (now > free_cycle_) {
    free_cycle_ = now;
    spare_cycles_ = 0;
  }
  const double exact_cycles = static_cast<double>(wire_bytes) / bytes_per_cycle_ - spare_cycles_;
  const double cycles = std::max(std::ceil(exact_cycles), 0.0);
  spare_cycles_ = cycles - exact_cycles;
  busy_cycle_ = free_cycle_;
  state_probe_.Set(busy_cycle_, Activity::kBusy);
  free_cycle_ += static_cast<Cycle>(cycles);
  counters_.busy_cycles += static_cast<Cycle>(cycles);
  state_probe_.Set(free_cycle_, Activity::kIdle);
  return free_cycle_;
}

void Link::PrefetchHeads() const {
  for (uint32_t lanes = occupied_lanes_; lanes != 0; lanes &= lanes - 1) {
    WorkingSet::PrefetchObject(*HeadOf(__builtin_ctz(lanes)).packet);
  }
}

LinkCounters Link::CountersAt(Cycle end) const {
  LinkCounters counters = counters_;
  if (free_cycle_ > end) counters.busy_cycles -= std::min(free_cycle_ - end, counters.busy_cycles);
  if (stalled_since_ < end) counters.stalled_cycles += end - stalled_since_;
  return counters;
}

}  // namespace tpuvp
