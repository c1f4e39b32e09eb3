#include "models/host/host_link.h"

#include <algorithm>
#include <utility>

#include "models/memory/memory_system.h"

namespace tpuvp {
namespace {

// The link's buffer, in bursts. It hides the way to the arbiter and back.
constexpr int kMaxClaims = 4;

}  // namespace

HostLink::HostLink(const sc_core::sc_module_name& name, const Place& place,
                   const HostLinkConfig& config, MemorySystem& memories, TraceScope chip_scope)
    : Block(name, place),
      config_(config),
      scope_(chip_scope),
      traced_memories_(memories.arbiter().sockets()),
      hbm_is_external_(memories.external_hbm() != nullptr),
      memory_(run().timing_only),
      client_(memories.arbiter().Attach(bandwidth_)),
      channels_{Channel{{config, clock()}, kFirstHostStream},
                Channel{{config, clock()}, kFirstHostStream + 1}} {}

Cycle HostLink::Step(Cycle now) {
  while (bandwidth_.inbox().HasDue(now)) {
    Channel& channel = channels_[bandwidth_.inbox().Pop().stream - kFirstHostStream];
    const bool was_awaited =
        channel.claims == kMaxClaims || channel.sent_bytes == channel.copies.front()->bytes;
    if (was_awaited) channel.wire.HoldUntil(now);
    --channel.claims;
  }
  while (copies.inbox().HasDue(now)) Accept(copies.inbox().Pop(), now);
  return std::min(Advance(channels_[0], now), Advance(channels_[1], now));
}

void HostLink::Accept(HostCopy copy, Cycle now) {
  Channel& channel = channels_[copy.to_host ? 1 : 0];
  if (scope_ && !channel.probes) {
    channel.probes = std::make_unique<LinkProbes>(scope_, copy.to_host, *traced_memories_);
  }
  // It is due no sooner than it is ready, unless the clock has restarted on its way.
  copy.ready = std::min(copy.ready, now);
  // Firmware's request for the host's bytes has to cross the link first.
  if (copy.origin != kHostPeer && !copy.to_host) copy.ready += channel.wire.latency_cycles();
  channel.copies.push_back(std::make_shared<HostCopy>(std::move(copy)));
}

Cycle HostLink::Advance(Channel& channel, Cycle now) {
  while (!channel.copies.empty() && !channel.is_moving) {
    const HostCopy& copy = *channel.copies.front();
    if (!std::exchange(channel.has_begun, true)) channel.wire.Begin(copy.ready);
    if (channel.sent_bytes == copy.bytes || !channel.error.empty()) {
      if (channel.claims > 0) break;
      EndCopy(channel);
    } else {
      if (channel.claims == kMaxClaims) break;
      if (channel.wire.free_cycle() > now) return channel.wire.free_cycle();
      SendBurst(channel, now);
    }
  }
  return kNever;
}

void HostLink::SendBurst(Channel& channel, Cycle now) {
  const std::shared_ptr<const HostCopy> copy = channel.copies.front();
  const uint64_t address =
      (copy->to_host ? copy->descriptor.destination : copy->descriptor.source) + channel.sent_bytes;
  const auto room = static_cast<int64_t>(kHostBurstBytes - address % kHostBurstBytes);
  const StreamRange range{channel.sent_bytes, std::min(copy->bytes - channel.sent_bytes, room)};
  channel.sent_bytes += range.bytes;
  channel.wire.Carry(range.bytes);
  TracedAccesses traced;
  if (channel.probes) {
    const Cycle end = std::max(now, channel.wire.free_cycle());
    traced = channel.probes->OnBurst(*copy, range, now, end, end + channel.wire.latency_cycles());
  }

  if (config_.shares_memory_ports && copy->demands.SoloCycles() > 0) {
    const double share = static_cast<double>(range.bytes) / static_cast<double>(copy->bytes);
    bandwidth_.Send({copy->demands.Scaled(share), 1, nullptr, channel.stream, client_, /*order=*/0,
                     std::move(traced)},
                    now + 1);
    ++channel.claims;
  }
  if (!copy->chip_end) return;
  if (!memory_.is_external() && !hbm_is_external_) {
    channel.error = Move(*copy, range, epoch_);
    return;
  }
  // Each burst has a thread of its own, since an abandoned one may still be held in b_transport.
  channel.is_moving = true;
  sc_core::sc_spawn([this, &channel, copy, range, epoch = epoch_] {
    std::string error = Move(*copy, range, epoch);
    if (epoch != epoch_) return;
    channel.error = std::move(error);
    channel.is_moving = false;
    channel.wire.HoldUntil(this->now());
    WakeAt(this->now());
  });
}

std::string HostLink::Move(const HostCopy& copy, StreamRange range, uint64_t epoch) try {
  if (copy.steers && !memory_.has_values()) {
    throw Fault(
        "a timing-only run has no values in host memory for the scalar core; run with values");
  }
  const auto check_epoch = [this, epoch] {
    if (epoch != epoch_) throw Fault("the copy was abandoned");
  };
  RowMemory host;
  host.transport = [&](uint64_t address, uint8_t* row, uint64_t bytes) {
    check_epoch();
    memory_.Move(copy.to_host ? MemoryAccess::kWrite : MemoryAccess::kRead, address - kHostBase,
                 row, bytes);
  };
  std::vector<uint8_t> burst(range.bytes);
  if (!copy.to_host) GatherRows(copy.descriptor, range, host, burst.data());
  check_epoch();
  copy.chip_end(range, burst);
  if (copy.to_host) ScatterRows(copy.descriptor, range, burst.data(), host);
  return "";
} catch (const Fault& fault) {
  return fault.what();
}

void HostLink::EndCopy(Channel& channel) {
  const std::shared_ptr<const HostCopy> copy = std::move(channel.copies.front());
  channel.copies.pop_front();
  channel.has_begun = false;
  channel.sent_bytes = 0;
  const std::string error = std::exchange(channel.error, "");
  if (copy->on_end) copy->on_end(channel.wire.arrival_cycle(), error);
}

void HostLink::OnReset() {
  ++epoch_;
  for (Channel& channel : channels_) {
    channel.wire.Reset();
    channel.copies.clear();
    channel.has_begun = channel.is_moving = false;
    channel.sent_bytes = channel.claims = 0;
    channel.error.clear();
  }
}

void HostLink::OnBeginJob(Cycle origin) {
  for (Channel& channel : channels_) {
    channel.wire.Renumber(origin);
    if (channel.probes) channel.probes->Restart();
  }
}

}  // namespace tpuvp
