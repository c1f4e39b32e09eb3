#include "models/ici/injector.h"

#include <algorithm>
#include <cstdlib>

#include "models/ici/packet.h"
#include "support/arithmetic.h"

namespace tpuvp {

Injector::Injector(const IciConfig& config)
    : payload_bytes_(config.packet_payload_bytes), granule_bytes_(GranuleBytes(config)) {
  room_bytes_.fill(config.buffer_bytes);
}

void Injector::Accept(const CopyOffer& offer, std::vector<Route>& routes, Cycle earliest_cycle) {
  const auto bytes = static_cast<int64_t>(offer.bytes);
  const auto ways = std::clamp<int64_t>(CeilDiv(bytes, granule_bytes_), 1, routes.size());
  const int64_t share = RoundUp(CeilDiv(bytes, ways), std::min(payload_bytes_, granule_bytes_));
  const auto copy = copies_.Add({offer.copy_id, 0, earliest_cycle, 0});
  int64_t offset = 0;
  do {
    const int64_t length = std::min(share, bytes - offset);
    const auto route = routes.begin() + copies_[copy].streams_left++;
    if (routes.size() > 1) PickRoute(route, routes.end(), length);
    const uint64_t granules = std::max<int64_t>(CeilDiv(length, granule_bytes_), 1);
    const Stream stream = {copy, *route, static_cast<uint64_t>(offset),
                           static_cast<uint64_t>(offset + length), granules};
    const Direction direction = NextHop(*route).value();
    streams_.Push(unread_[direction], streams_.Add(stream));
    changed_ |= 1U << direction;
    offset += length;
  } while (offset < bytes);
}

void Injector::PickRoute(std::vector<Route>::iterator first, std::vector<Route>::iterator last,
                         uint64_t bytes) {
  const auto load_along = [&](const Route& route, int axis) -> double& {
    return tie_load_[DirectionOf(axis, route[axis] > 0)];
  };
  const auto load_of = [&](const Route& route) {
    double load = 0;
    for (int axis = 0; axis < kTorusAxes; ++axis) {
      load += std::abs(route[axis]) * load_along(route, axis);
    }
    return load;
  };
  std::iter_swap(first, std::min_element(first, last, [&](const Route& a, const Route& b) {
                   return load_of(a) < load_of(b);
                 }));
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    load_along(*first, axis) += std::abs((*first)[axis]) * static_cast<double>(bytes);
  }
}

std::optional<Injector::Read> Injector::NextRead() {
  for (; changed_ != 0; changed_ &= changed_ - 1) {
    const Direction direction = __builtin_ctz(changed_);
    if (unread_[direction].empty()) continue;
    const auto ticket = unread_[direction].front;
    Stream& stream = streams_[ticket];
    const uint64_t offset = stream.next_offset;
    const uint32_t bytes = std::min<uint64_t>(granule_bytes_, stream.end_offset - offset);
    if (bytes > room_bytes_[direction]) continue;
    room_bytes_[direction] -= bytes;
    stream.next_offset += bytes;
    if (stream.next_offset == stream.end_offset) streams_.Pop(unread_[direction]);
    const Copy& copy = copies_[stream.copy];
    return Read{{copy.id, offset, bytes, ticket}, copy.earliest_cycle};
  }
  return std::nullopt;
}

std::optional<Cycle> Injector::OnDeparture(const ReadRequest& part, Cycle tail_cycle) {
  Stream& stream = streams_[part.ticket];
  const Direction direction = NextHop(stream.route).value();
  room_bytes_[direction] += part.bytes;
  changed_ |= 1U << direction;

  Copy& copy = copies_[stream.copy];
  copy.tail_cycle = std::max(copy.tail_cycle, tail_cycle);
  if (--stream.granules_left > 0) return std::nullopt;
  streams_.Remove(part.ticket);
  if (--copy.streams_left > 0) return std::nullopt;
  copies_.Remove(stream.copy);
  return copy.tail_cycle;
}

}  // namespace tpuvp
