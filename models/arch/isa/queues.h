#pragma once

#include <cstdint>

namespace tpuvp {

// A core's queues, as instructions name them. Each starts its entries in order:
//  - A wait holds back later entries until its semaphore reaches the count, then subtracts it.
//  - A signal adds its count once every earlier entry of the queue has ended. It holds nothing
//  back.
//  - Commands of one MXU or of the vector unit take effect in order. Copies end in any order.
// Queue 0 is the scalar core itself, which takes waits and signals only.
using QueueId = uint8_t;

inline constexpr QueueId kScalarQueue = 0;
inline constexpr QueueId kVectorQueue = 1;
inline constexpr QueueId kFirstMxuQueue = 16;
inline constexpr QueueId kFirstDmaQueue = 32;
inline constexpr QueueId kQueueIdLimit = 48;
inline constexpr int kMaxDmaQueues = kQueueIdLimit - kFirstDmaQueue;

constexpr QueueId MxuQueue(int index) { return kFirstMxuQueue + index; }
constexpr QueueId DmaQueue(int index) { return kFirstDmaQueue + index; }
constexpr bool IsMxuQueue(QueueId queue) {
  return queue >= kFirstMxuQueue && queue < kFirstDmaQueue;
}
constexpr bool IsDmaQueue(QueueId queue) {
  return queue >= kFirstDmaQueue && queue < kQueueIdLimit;
}

// A core's semaphores count from 1, so that a zero in a descriptor means none.
using SemaphoreId = uint16_t;
inline constexpr SemaphoreId kNoSemaphore = 0;

// The core that a copy or a signal goes to.
using Peer = uint32_t;
inline constexpr Peer kThisCore = 0;
inline constexpr Peer kHostPeer = 0xffffff;

constexpr Peer PeerOf(int chip, int core, int cores_per_chip) {
  return 1 + chip * cores_per_chip + core;
}

// The semaphore operand of tpu.signal is `peer << kPeerShift | semaphore`.
inline constexpr int kPeerShift = 16;

}  // namespace tpuvp
