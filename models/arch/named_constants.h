#pragma once

#include <cstdint>
#include <string_view>

#include "models/arch/memory_map.h"
#include "models/arch/queues.h"

namespace tpuvp {

struct NamedConstant {
  std::string_view name;
  uint64_t value;
  std::string_view summary;
};

// Predefined in assembly, and in C with the prefix TPU_.
inline constexpr NamedConstant kNamedConstants[] = {
    {"VMEM_BASE", kVmemBase, "The first byte of this core's VMEM"},
    {"CMEM_BASE", kCmemBase, "The first byte of the chip's CMEM"},
    {"HBM_BASE", kHbmBase, "The first byte of the chip's HBM"},
    {"QUEUE_SCALAR", kScalarQueue, "The scalar core itself, which takes waits and signals only"},
    {"QUEUE_VECTOR", kVectorQueue, "The vector unit's queue"},
    {"QUEUE_MXU0", kFirstMxuQueue, "The first MXU's queue; the others follow"},
    {"QUEUE_DMA0", kFirstDmaQueue, "The first DMA queue; the others follow"},
    {"PEER_HOST", kHostPeer, "The host, as the peer of a signal"},
    {"PEER_SHIFT", kPeerShift, "tpu.signal takes `peer << PEER_SHIFT` plus the semaphore"},
};

}  // namespace tpuvp
