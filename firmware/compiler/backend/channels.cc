#include "firmware/compiler/backend/channels.h"

#include <numeric>

namespace tpuvp::compiler {

std::vector<QueueId> Channels::QueuesOf(Unit unit) const {
  std::vector<QueueId> queues(IsMxuQueue(unit) ? mxu_count_ : 1);
  std::iota(queues.begin(), queues.end(), unit);
  return queues;
}

const std::vector<Channels::Wire>& Channels::WiresOf(const Channel& channel) {
  const auto [entry, is_new] = wires_.try_emplace(
      {channel.producer, channel.consumer, channel.producer_side, channel.depth});
  if (!is_new) return entry->second;
  for (const QueueId from : QueuesOf(channel.producer)) {
    for (const QueueId to : QueuesOf(channel.consumer)) {
      if (from == to && !IsDmaQueue(from) && channel.producer_side == kOwnCore) continue;
      entry->second.push_back({from, to, static_cast<SemaphoreId>(++semaphore_count_)});
    }
  }
  return entry->second;
}

Block Channels::Signals(const Channel& channel) {
  // A chip has at most two cores.
  const Expr peer = channel.producer_side == kOtherCore
                        ? Expr(kChipIndex) * 2 + (Expr(kCoreIndex) ^ 1) + 1
                        : Expr(kThisCore);
  Block signals;
  for (const Wire& wire : WiresOf(channel))
    signals.push_back({Signal{wire.from, wire.semaphore, peer}});
  return signals;
}

Block Channels::Waits(const Channel& channel) {
  Block waits;
  for (const Wire& wire : WiresOf(channel)) waits.push_back({Wait{wire.to, wire.semaphore}});
  return waits;
}

}  // namespace tpuvp::compiler
