#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "models/arch/chip/topology.h"
#include "models/ici/messages.h"
#include "models/kernel/cycle.h"

// All that crosses a link. It is plain data, and always takes at least the link's latency.

namespace tpuvp {

// The virtual channels of a link, each with a buffer at the far end. Granules that will go straight
// on from there use the low or the high one. Those that will turn use the one numbered as their
// next direction, which is never along x.
inline constexpr int kLowChannel = 0;
inline constexpr int kHighChannel = 1;
inline constexpr int kChannels = kDirections;
// For granules on their way round a dead link. It has no credits, and refuses nothing.
inline constexpr int kDetourChannel = kChannels;

// A signal, or the train of packets that carries a granule. It is due when its head arrives.
struct Packet {
  std::variant<SyncRequest, Granule> cargo;
  Route route = {};       // What is left of it.
  uint8_t direction = 0;  // Of the link that it came by.
  uint8_t channel = 0;
  Cycle injection_cycle = 0;
  Cycle tail_cycles = 0;  // From the head's arrival to the tail's.
  // Takes the route's place once that has met a dead link: the directions left, the next one last.
  std::vector<uint8_t> detour;

  uint64_t sender() const { return direction; }
};

// A packet waits in one queue after another, and each has room for the most that it has held.
using BoxedPacket = Boxed<Packet>;

// Frees part of a channel's buffer.
struct LinkCredit {
  uint32_t bytes = 0;
  uint8_t direction = 0;  // In which the packet had travelled.
  uint8_t channel = 0;

  uint64_t sender() const { return direction; }
};

// The size of a full granule. It fits a buffer, and is made of whole packets if it can be, so that
// it does not change how many headers a copy has.
inline int64_t GranuleBytes(const IciConfig& config) {
  const int64_t bytes = std::min(config.granule_bytes, config.buffer_bytes);
  return bytes < config.packet_payload_bytes ? bytes : bytes - bytes % config.packet_payload_bytes;
}

// Packets go along x, then y, then z. None once the route has ended.
inline std::optional<Direction> NextHop(const Route& route) {
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    if (route[axis] != 0) return DirectionOf(axis, route[axis] > 0);
  }
  return std::nullopt;
}

}  // namespace tpuvp
