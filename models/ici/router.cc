#include "models/ici/router.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "models/ici/link_faults.h"
#include "models/kernel/draw.h"
#include "models/kernel/observer.h"

namespace tpuvp {
namespace {

std::vector<int> NeighboursOf(const Topology& topology, const Fold& fold, int chip) {
  std::vector<int> chips;
  for (Direction direction = 0; direction < kDirections; ++direction) {
    if (const auto neighbour = topology.Neighbour(chip, direction)) {
      chips.push_back(fold.StandInFor(*neighbour));
    }
  }
  std::sort(chips.begin(), chips.end());
  chips.erase(std::unique(chips.begin(), chips.end()), chips.end());
  return chips;
}

Route AfterHop(Route route, Direction direction) {
  route[AxisOf(direction)] -= IsForward(direction) ? 1 : -1;
  return route;
}

// Names the entry and the instruction behind a packet.
const SyncRequest& OriginOf(const Packet& packet) {
  const auto* granule = std::get_if<Granule>(&packet.cargo);
  return granule ? granule->contents->arrival : std::get<SyncRequest>(packet.cargo);
}

// Along a folded axis a packet comes back to the chip that it left, which now stands for the next.
// So all that it names lies one step further back.
void Recentre(Packet& packet, const RunContext& run) {
  Coordinates steps = {};
  steps[AxisOf(packet.direction)] = IsForward(packet.direction) ? -1 : 1;
  const auto move = [&](Peer& core) {
    if (!run.NamesACore(core)) return;
    core = PeerOf(run.fold.Moved(run.ChipOf(core), steps), run.CoreOf(core), run.cores_per_chip);
  };
  auto* granule = std::get_if<Granule>(&packet.cargo);
  SyncRequest& signal = granule ? granule->contents->arrival : std::get<SyncRequest>(packet.cargo);
  move(signal.origin.core);
  move(signal.peer);
  if (granule == nullptr) return;
  granule->ends.source_chip = run.fold.Moved(granule->ends.source_chip, steps);
  granule->ends.destination_chip = run.fold.Moved(granule->ends.destination_chip, steps);
}

}  // namespace

Router::Router(const sc_core::sc_module_name& name, const Place& place, const IciConfig& config,
               const Topology& topology, TraceScope chip_scope)
    : Block(name, place),
      config_(config),
      scope_(chip_scope.Child("ici")),
      topology_(topology),
      coordinates_(topology.CoordinatesOf(place.chip)),
      hop_cycles_(std::max<Cycle>(clock().CyclesInNs(config.hop_ns), 1)),
      interface_cycles_(std::max<Cycle>(clock().CyclesInNs(config.interface_ns), 1)),
      copy_setup_cycles_(clock().CyclesInNs(config.copy_setup_ns)),
      link_gb_s_(config.link_gb_s),
      faults_(LinkFaults::Of(place, topology_)),
      neighbours_(NeighboursOf(topology, run().fold, place.chip)),
      injectors_(run().cores_per_chip, Injector(config)) {
  for (Direction direction = 0; direction < kDirections; ++direction) {
    const std::optional<int> neighbour = topology.Neighbour(place.chip, direction);
    if (chip_scope) {
      const TraceScope sockets =
          neighbour ? chip_scope.Child("ici").Child("sockets") : TraceScope();
      sockets_.emplace_back(sockets.Child(DirectionName(direction)));
    }
    if (!neighbour) continue;
    binding_[direction] =
        std::find(neighbours_.begin(), neighbours_.end(), run().fold.StandInFor(*neighbour)) -
        neighbours_.begin();
    links_[direction].emplace(config, clock().BytesPerCycle(config.link_gb_s),
                              scope_.Child(DirectionName(direction)));
    if (run().fold.Folds(AxisOf(direction))) links_[direction]->AllowOverdraft();
  }
}

Router::~Router() = default;

void Router::SetLinkRate(Direction direction, double gb_s) {
  links_[direction].value().set_bytes_per_cycle(clock().BytesPerCycle(gb_s));
}

LinkCounters Router::CountersOf(Direction direction, Cycle end) const {
  return HasLink(direction) ? links_[direction]->CountersAt(end) : LinkCounters{};
}

Cycle Router::Step(Cycle now) {
  if (faults_) TakeFaults(now);
  while (to_links.inbox().HasDue(now)) {
    const LinkCredit credit = to_links.inbox().Pop();
    links_[credit.direction]->AddCredit(credit);
  }
  while (from_links.inbox().HasDue(now)) {
    BoxedPacket packet = from_links.inbox().Pop();
    const int input = packet->direction;
    Forward(std::move(packet), input, now);
  }
  while (from_sync.inbox().HasDue(now)) Inject(from_sync.inbox().Pop(), now);
  while (from_dma.inbox().HasDue(now)) Inject(from_dma.inbox().Pop(), now);

  Cycle next = kNever;
  bool wants_credit = false;
  for (Direction output = 0; output < kDirections; ++output) {
    if (!HasLink(output)) continue;
    Link& link = *links_[output];
    while (auto departure = link.Arbitrate(now)) Depart(std::move(*departure), output, now);
    next = std::min(next, link.next_cycle());
    wants_credit |= link.stalled();
  }
  to_links.inbox().set_wakes(wants_credit);
  RequestReads(now);
  // A fault can wait for the next packet, unless some are waiting already.
  if (faults_ && (wants_credit || next != kNever)) next = std::min(next, faults_->next_cycle());
  return next;
}

void Router::OnReset() {
  deliveries_ = 0;
  for (LinkSocket& socket : sockets_) socket.Restart();
  injectors_.assign(injectors_.size(), Injector(config_));
  for (Direction direction = 0; direction < kDirections; ++direction) {
    if (!HasLink(direction)) continue;
    links_[direction].emplace(config_, clock().BytesPerCycle(link_gb_s_),
                              scope_.Child(DirectionName(direction)));
  }
}

void Router::ListMemory(WorkingSet& set) const {
  Block::ListMemory(set);
  set.Add(*this);
  for (const Injector& injector : injectors_) injector.ListMemory(set);
  for (const std::optional<Link>& link : links_) {
    if (link) link->ListMemory(set);
  }
  for (int neighbour = 0; neighbour < to_links.size(); ++neighbour) {
    const auto* inbox = dynamic_cast<const InboxBase*>(to_links[neighbour]);
    if (inbox != nullptr) inbox->ListMemoryOfSending(set);
  }
}

void Router::PrefetchUpTo(Cycle last) const {
  from_links.inbox().ForEachDue(
      last, [](const BoxedPacket& packet) { WorkingSet::PrefetchObject(*packet); });
  for (const std::optional<Link>& link : links_) {
    if (link && link->next_cycle() <= last) link->PrefetchHeads();
  }
}

void Router::TakeFaults(Cycle now) {
  while (faults_->next_cycle() <= now) {
    const auto [fault, direction] = faults_->TakeNext();
    Link& link = links_[direction].value();
    if (fault.kind == FaultKind::kSlowLink) {
      SetLinkRate(direction, link_gb_s_ * fault.share);
    } else if (fault.kind == FaultKind::kLossyLink) {
      // The sender hears of a bad packet a round trip later, and goes back to it.
      link.SetLoss(fault.share, KeyedBits(fault.seed, place().chip, direction), 2 * hop_cycles_);
    } else {
      for (Link::Waiting& granule : link.Evacuate(now)) {
        Reroute(std::move(granule.packet), granule.input, direction, now);
      }
    }
  }
}

void Router::Inject(ToRouter message, Cycle now) {
  if (const auto* offer = std::get_if<CopyOffer>(&message)) {
    topology_.ShortestRoutes(place().chip, offer->ends.destination_chip, routes_);
    injectors_[offer->ends.source_core].Accept(*offer, routes_, now + copy_setup_cycles_);
    return;
  }
  auto& granule = std::get<Granule>(message);
  const int core = granule.ends.source_core;
  const Route route = injectors_[core].RouteOf(granule.part);
  Forward(BoxedPacket(Packet{std::move(granule), route, 0, 0, now}), kDirections + core, now);
}

void Router::Inject(const SyncRequest& signal, Cycle now) {
  topology_.ShortestRoutes(place().chip, run().ChipOf(signal.peer), routes_);
  Forward(BoxedPacket(Packet{signal, routes_.front()}), kDirections, now);
}

void Router::Forward(BoxedPacket packet, int input, Cycle now) {
  const std::optional<Direction> output = packet->detour.empty()
                                              ? NextHop(packet->route)
                                              : std::optional<Direction>(packet->detour.back());
  if (!output) return Deliver(std::move(packet), now);
  if (faults_ && faults_->IsDead(*output)) return Reroute(std::move(packet), input, *output, now);
  Link& link = *links_[*output];
  if (std::holds_alternative<SyncRequest>(packet->cargo)) {
    return Transmit(std::move(packet), *output, link.SendSignal(now));
  }
  const ChannelSet channels =
      packet->detour.empty() ? ChannelsFor(*packet, input, *output) : kNoChannel;
  link.Enqueue({std::move(packet), now, static_cast<uint8_t>(input), channels});
}

// A detour breaks the order of the axes, but waits for no buffer, so it cannot close a cycle of
// them.
void Router::Reroute(BoxedPacket packet, int input, Direction dead, Cycle now) {
  const SyncRequest origin = OriginOf(*packet);
  const auto* granule = std::get_if<Granule>(&packet->cargo);
  const int destination = granule ? granule->ends.destination_chip : run().ChipOf(origin.peer);
  packet->route = {};
  packet->detour = faults_->Detour(dead, destination, {now, origin.pc});
  if (!packet->detour.empty()) return Forward(std::move(packet), input, now);
  Fail(origin.origin, origin.pc,
       fmt::format("dead links isolate chip {}: a {} has no way from chip {} to chip {}",
                   faults_->IsolatedOf(destination), granule ? "copy" : "signal", place().chip,
                   destination));
}

void Router::Deliver(BoxedPacket packet, Cycle now) {
  const Cycle cycle = now + packet->tail_cycles + interface_cycles_ +
                      run().jitter.CyclesFor(~uint64_t{place().peer()}, deliveries_++);
  if (const auto* signal = std::get_if<SyncRequest>(&packet->cargo)) {
    return to_sync.Send(*signal, cycle, run().CoreOf(signal->peer));
  }
  auto& granule = std::get<Granule>(packet->cargo);
  const int core = granule.ends.destination_core;
  WorkingSet::PrefetchObject(*granule.contents);
  to_dma.Send(std::move(granule), cycle, core);
}

// Along a ring, a granule moves from the low channels by way of the wrap link to the high ones, and
// never back. With the fixed order of axes, no buffer can then come to wait for itself.
ChannelSet Router::ChannelsFor(const Packet& packet, int input, Direction output) const {
  const std::optional<Direction> hop_after = NextHop(AfterHop(packet.route, output));
  if (!hop_after) return kNoChannel;
  if (*hop_after != output) return Only(*hop_after);
  const int axis = AxisOf(output);
  // A link that is joined to itself has no place at which to change channels, so it overdraws.
  if (!topology_.wraps(axis) || run().fold.Folds(axis)) return Only(kLowChannel);
  const int last = topology_.length(axis) - 1;
  const int hops_to_edge = IsForward(output) ? last - coordinates_[axis] : coordinates_[axis];
  const bool has_wrapped = hops_to_edge == last;
  if (input == output && (has_wrapped || packet.channel == kHighChannel)) return Only(kHighChannel);
  const bool will_wrap_and_go_on =
      hops_to_edge > 0 && std::abs(packet.route[axis]) > hops_to_edge + 1;
  return will_wrap_and_go_on ? Only(kLowChannel) : Only(kLowChannel) | Only(kHighChannel);
}

void Router::Depart(Link::Departure departure, Direction output, Cycle now) {
  ReleaseBuffer(departure, now);
  BoxedPacket& packet = departure.granule.packet;
  packet->channel = packet->detour.empty() ? departure.channel : kDetourChannel;
  Transmit(std::move(packet), output, {now, departure.tail_cycle});
}

void Router::ReleaseBuffer(const Link::Departure& departure, Cycle now) {
  const BoxedPacket& packet = departure.granule.packet;
  const ReadRequest& part = std::get<Granule>(packet->cargo).part;
  if (const int core = departure.granule.input - kDirections; core >= 0) {
    const std::optional<Cycle> sent = injectors_[core].OnDeparture(part, departure.tail_cycle);
    if (sent) to_dma.Send(CopySent{part.copy_id}, std::max(*sent, now + 1), core);
    return;
  }
  if (packet->channel == kDetourChannel) return;
  // One credit stands for those of all the granule's packets. It leaves as soon as a sender that
  // went on at the rate the granule came in could not overtake them.
  const Cycle cycle =
      std::max(now + packet->tail_cycles, departure.tail_cycle) - packet->tail_cycles;
  from_links.Send({part.bytes, packet->direction, packet->channel}, cycle + hop_cycles_,
                  binding_[Opposite(packet->direction)]);
}

void Router::Transmit(BoxedPacket packet, Direction output, Link::Span span) {
  if (Observer* observer = run().observer) {
    const auto* granule = std::get_if<Granule>(&packet->cargo);
    const auto [start, end] = links_[output]->last_busy();
    observer->OnLinkBusy(place().chip, output, granule ? granule->part.bytes : 0, start, end);
  }
  if (!sockets_.empty() && sockets_[output]) {
    sockets_[output].OnSent(*packet, run().cores_per_chip, links_[output]->last_busy(),
                            span.tail_cycle + hop_cycles_);
  }
  if (faults_)
    faults_->OnSent(output, links_[output]->last_retries(), {now(), OriginOf(*packet).pc});
  if (packet->detour.empty()) {
    packet->route = AfterHop(packet->route, output);
  } else {
    packet->detour.pop_back();
  }
  packet->direction = output;
  if (run().fold.Folds(AxisOf(output))) Recentre(*packet, run());
  packet->tail_cycles = span.tail_cycle - span.head_cycle;
  to_links.Send(std::move(packet), span.head_cycle + hop_cycles_, binding_[output]);
}

void Router::RequestReads(Cycle now) {
  for (int core = 0; core < run().cores_per_chip; ++core) {
    while (const auto read = injectors_[core].NextRead()) {
      to_dma.Send(read->request, std::max(read->earliest_cycle, now + 1), core);
    }
  }
}

}  // namespace tpuvp
