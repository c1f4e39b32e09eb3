#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "models/arch/chip/tables/ici.h"
#include "models/arch/chip/topology.h"
#include "models/ici/injector.h"
#include "models/ici/link.h"
#include "models/ici/link_socket.h"
#include "models/ici/messages.h"
#include "models/ici/packet.h"
#include "models/kernel/block.h"
#include "models/kernel/socket.h"
#include "traces/probe.h"

namespace tpuvp {

class LinkFaults;

// A chip's router and the sending ends of its links. docs/internals/network.md describes the
// network.
class Router : public Block {
 public:
  // Bind each of these to every core, in order.
  Target<ToRouter> from_dma{"from_dma", *this};
  Initiator<ToDmaEngine> to_dma{"to_dma", *this};
  Target<SyncRequest> from_sync{"from_sync", *this};
  Initiator<SyncRequest> to_sync{"to_sync", *this};
  // Bind each of these to every chip of neighbours(), in order.
  Initiator<BoxedPacket, LinkCredit> to_links{"to_links", *this};
  Target<BoxedPacket, LinkCredit> from_links{"from_links", *this};

  // `config` must outlive the router.
  Router(const sc_core::sc_module_name& name, const Place& place, const IciConfig& config,
         const Topology& topology, TraceScope chip_scope = {});
  ~Router() override;

  // Ascending, and each once.
  const std::vector<int>& neighbours() const { return neighbours_; }
  // Nothing reaches a neighbour sooner.
  Cycle hop_cycles() const { return hop_cycles_; }

  bool HasLink(Direction direction) const { return links_[direction].has_value(); }
  // The raw rate of what starts on a link from now on.
  void SetLinkRate(Direction direction, double gb_s);
  // For a run that ended at `end`.
  LinkCounters CountersOf(Direction direction, Cycle end) const;

 private:
  Cycle Step(Cycle now) override;
  // Only all routers of a torus together, since each holds credits of its neighbours.
  void OnReset() override;
  void ListMemory(WorkingSet& set) const override;
  void PrefetchUpTo(Cycle last) const override;
  void TakeFaults(Cycle now);
  void Inject(ToRouter message, Cycle now);
  void Inject(const SyncRequest& signal, Cycle now);
  void Forward(BoxedPacket packet, int input, Cycle now);
  void Reroute(BoxedPacket packet, int input, Direction dead, Cycle now);
  void Deliver(BoxedPacket packet, Cycle now);
  ChannelSet ChannelsFor(const Packet& packet, int input, Direction output) const;
  void Depart(Link::Departure departure, Direction output, Cycle now);
  void ReleaseBuffer(const Link::Departure& departure, Cycle now);
  void Transmit(BoxedPacket packet, Direction output, Link::Span span);
  void RequestReads(Cycle now);

  const IciConfig& config_;
  TraceScope scope_;
  Topology topology_;
  Coordinates coordinates_;
  Cycle hop_cycles_;
  Cycle interface_cycles_;
  Cycle copy_setup_cycles_;
  double link_gb_s_;
  std::unique_ptr<LinkFaults> faults_;  // Null if its links have none.

  std::vector<int> neighbours_;
  // For each link, the place of its far end in neighbours_.
  std::array<uint8_t, kDirections> binding_ = {};
  std::array<std::optional<Link>, kDirections> links_;
  std::vector<LinkSocket> sockets_;  // By direction. Empty without a waveform.
  std::vector<Injector> injectors_;  // By core.
  std::vector<Route> routes_;        // Scratch.
  uint64_t deliveries_ = 0;
};

}  // namespace tpuvp
