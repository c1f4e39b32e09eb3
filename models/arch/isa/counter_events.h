#pragma once

#include <cstdint>

namespace tpuvp {

// What a performance counter counts: the low byte of its mhpmevent.
enum class CounterEvent : uint8_t {
  kNone,
  kBusyCycles,
  kStalledCycles,
  kCommands,
  kMacs,
  kVectorOps,
  kBytesRead,
  kBytesWritten,
  kRemoteBytes,
};
inline constexpr int kCounterEvents = static_cast<int>(CounterEvent::kRemoteBytes) + 1;

// Above that byte is a bit for each queue id.
inline constexpr int kEventQueuesShift = 8;

}  // namespace tpuvp
