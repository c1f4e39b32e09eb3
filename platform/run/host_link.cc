#include "platform/run/host_link.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tpuvp {

void HostChannel::Send(const TensorDeclaration& tensor, Cycle ready) {
  const HostLinkConfig& link = chip_.host_link;
  const int64_t bytes = ElementCount(mesh_.StoredShard(tensor).shape) * BytesOf(tensor.type);
  const int64_t header_bytes = CeilDiv(bytes, link.packet_payload_bytes) * link.packet_header_bytes;
  free_at_ =
      std::max(free_at_, ready) + clock_.CyclesInNs((bytes + header_bytes) / link.bandwidth_gb_s);
  bytes_ += bytes;
}

Cycle HostChannel::SignalArrival(Cycle ready) const {
  return std::max(free_at_, ready) + clock_.CyclesInNs(chip_.host_link.latency_ns);
}

}  // namespace tpuvp
