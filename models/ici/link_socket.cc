#include "models/ici/link_socket.h"

#include <algorithm>

namespace tpuvp {
namespace {

uint64_t DestinationOf(const Granule& granule) {
  const DmaDescriptor& copy = granule.contents->descriptor;
  if (granule.part.offset == 0) return copy.destination;
  uint64_t address = copy.destination + granule.part.offset % copy.row_bytes;
  uint64_t row = granule.part.offset / copy.row_bytes;
  for (uint32_t axis = 0; axis < copy.rank; row /= copy.count[axis++]) {
    address += row % copy.count[axis] * copy.destination_stride[axis];
  }
  return address;
}

}  // namespace

void LinkSocket::OnSent(const Packet& packet, int cores_per_chip, Link::Span wire,
                        Cycle arrival_cycle) {
  const Cycle start = wire.head_cycle;
  probe_.Issue(start);
  if (const auto* granule = std::get_if<Granule>(&packet.cargo)) {
    const Endpoints& ends = granule->ends;
    peer_.Set(start, PeerOf(ends.destination_chip, ends.destination_core, cores_per_chip));
    probe_.BeginTransfer(
        start, {Transaction::Direction::kWrite, DestinationOf(*granule), granule->part.bytes});
  } else {
    const auto& signal = std::get<SyncRequest>(packet.cargo);
    peer_.Set(start, signal.peer);
    probe_.BeginTransfer(start, {Transaction::Direction::kSignal, signal.semaphore});
  }
  probe_.EndTransfer(wire.tail_cycle);
  // A signal slips in among a granule's packets, and is shown after them.
  probe_.Complete(std::max(arrival_cycle, wire.tail_cycle));
}

}  // namespace tpuvp
