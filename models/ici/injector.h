#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "models/arch/chip/tables/ici.h"
#include "models/arch/chip/topology.h"
#include "models/ici/messages.h"
#include "models/kernel/cycle.h"
#include "models/kernel/pool.h"

namespace tpuvp {

// Where one core's copies enter the network. It spreads each over its shortest routes, cuts it into
// granules, and has a buffer for each link, which copies fill in the order of their offers. It
// needs no kernel.
class Injector {
 public:
  struct Read {
    ReadRequest request;
    Cycle earliest_cycle;
  };

  explicit Injector(const IciConfig& config);

  // `routes` are the copy's shortest ones, and are reordered.
  void Accept(const CopyOffer& offer, std::vector<Route>& routes, Cycle earliest_cycle);
  // The next granule that a buffer has room for.
  std::optional<Read> NextRead();
  const Route& RouteOf(const ReadRequest& part) const { return streams_[part.ticket].route; }
  // The granule has its turn on the link. For a copy's last one, returns when all will have left.
  std::optional<Cycle> OnDeparture(const ReadRequest& part, Cycle tail_cycle);

  void ListMemory(WorkingSet& set) const {
    set.Add(*this);
    copies_.ListMemory(set);
    streams_.ListMemory(set);
  }

 private:
  struct Copy {
    uint64_t id;
    uint32_t streams_left;
    Cycle earliest_cycle;
    Cycle tail_cycle;
  };
  // The part of a copy that takes one route.
  struct Stream {
    Pool<Copy>::Index copy;
    Route route;
    uint64_t next_offset;
    uint64_t end_offset;
    uint64_t granules_left;  // To depart.
  };

  // Moves the route whose directions ties have loaded least to `first`.
  void PickRoute(std::vector<Route>::iterator first, std::vector<Route>::iterator last,
                 uint64_t bytes);

  int64_t payload_bytes_;
  int64_t granule_bytes_;

  Pool<Copy> copies_;
  Pool<Stream> streams_;
  std::array<Pool<Stream>::List, kDirections> unread_;
  std::array<uint32_t, kDirections> room_bytes_;
  // A bit for each direction that has gained a stream or room since NextRead last looked.
  uint32_t changed_ = 0;
  // Bytes times hops, of the copies that had a choice.
  std::array<double, kDirections> tie_load_ = {};
};

}  // namespace tpuvp
