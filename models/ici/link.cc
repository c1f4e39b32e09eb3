#include "models/ici/link.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/arch/arithmetic.h"

namespace tpuvp {

Link::Link(const IciConfig& config, double bytes_per_cycle, TraceScope scope)
    : payload_bytes_(config.packet_payload_bytes),
      header_bytes_(config.packet_header_bytes),
      bytes_per_cycle_(bytes_per_cycle) {
  credit_bytes_.fill(config.buffer_bytes);
  if (!scope) return;
  state_probe_ = scope.State("state", {"idle", "busy", "stalled"});
  sent_probe_ = scope.Number("sent_bytes", 64);
  waiting_probe_ = scope.Number("waiting_bytes", 32);
}

void Link::Enqueue(Waiting granule) {
  const int lane = granule.input * kChannels + granule.packet.channel;
  waiting_probe_.Add(granule.since, granule.bytes());
  waiting_.Push(lanes_[lane], waiting_.Add(std::move(granule)));
  occupied_lanes_ |= 1U << lane;
}

std::optional<Link::Departure> Link::Arbitrate(Cycle now) {
  if (occupied_lanes_ == 0 || now < free_cycle_) return std::nullopt;
  // A granule that lacks credit keeps its claim, or smaller ones could starve it.
  ChannelSet claimed = kNoChannel;
  for (uint32_t lanes = occupied_lanes_; lanes != 0;) {
    const int lane = LeastServedOf(lanes);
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

int Link::LeastServedOf(uint32_t lanes) const {
  const auto rank = [&](int lane) {
    return std::pair(served_bytes_[lane / kChannels], HeadOf(lane).since);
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
  for (int channel = 0; channel < kChannels; ++channel) {
    if ((channels >> channel & 1) != 0 && credit_bytes_[channel] >= bytes) return channel;
  }
  return std::nullopt;
}

Link::Departure Link::Start(int lane, int channel, Cycle now) {
  const auto index = waiting_.Pop(lanes_[lane]);
  Waiting granule = std::move(waiting_[index]);
  waiting_.Remove(index);
  if (lanes_[lane].empty()) occupied_lanes_ &= ~(1U << lane);

  const uint32_t bytes = granule.bytes();
  const uint64_t packets = std::max<int64_t>(CeilDiv(bytes, payload_bytes_), 1);
  const uint64_t wire_bytes = bytes + packets * header_bytes_;
  round_bytes_ = std::max(round_bytes_, served_bytes_[granule.input]);
  served_bytes_[granule.input] = round_bytes_ + wire_bytes;

  counters_.bytes += bytes;
  counters_.packets += packets;
  sent_probe_.Set(now, counters_.bytes);
  waiting_probe_.Add(now, -int64_t{bytes});

  // Cut-through: the tail cannot leave before it has come, as from a slower link.
  const Cycle tail_cycle =
      std::max(Occupy(wire_bytes, now), granule.since + granule.packet.tail_cycles);
  return {std::move(granule), static_cast<uint8_t>(channel), tail_cycle};
}

Link::Span Link::SendSignal(Cycle now) {
  ++counters_.signals;
  ++counters_.packets;
  Occupy(header_bytes_, now);
  const Cycle head_cycle = std::max(now, signal_free_cycle_);
  signal_free_cycle_ = head_cycle + static_cast<Cycle>(std::ceil(header_bytes_ / bytes_per_cycle_));
  return {head_cycle, signal_free_cycle_};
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
  state_probe_.Set(free_cycle_, Activity::kBusy);
  free_cycle_ += static_cast<Cycle>(cycles);
  counters_.busy_cycles += static_cast<Cycle>(cycles);
  state_probe_.Set(free_cycle_, Activity::kIdle);
  return free_cycle_;
}

LinkCounters Link::CountersAt(Cycle end) const {
  LinkCounters counters = counters_;
  if (free_cycle_ > end) counters.busy_cycles -= std::min(free_cycle_ - end, counters.busy_cycles);
  if (stalled_since_ < end) counters.stalled_cycles += end - stalled_since_;
  return counters;
}

}  // namespace tpuvp
