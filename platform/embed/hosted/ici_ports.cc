#include "platform/embed/hosted/ici_ports.h"

#include <fmt/core.h>
#include <tpuvp/slice.h>

#include <algorithm>
#include <utility>

#include "models/ici/router.h"
#include "models/kernel/spawn_method.h"
#include "platform/embed/hosted/hosted_chip.h"

namespace tpuvp {
namespace {

using LinkProtocol = Protocol<BoxedPacket, LinkCredit>;

// The length of a transaction that has no data, which the base protocol does not allow.
constexpr uint32_t kBareBytes = 4;

Granule* GranuleIn(std::variant<BoxedPacket, LinkCredit>& cargo) {
  auto* packet = std::get_if<BoxedPacket>(&cargo);
  return packet == nullptr ? nullptr : std::get_if<Granule>(&(*packet)->cargo);
}

}  // namespace

struct IciPorts::Message final : tlm::tlm_extension<Message> {
  tlm_extension_base* clone() const override { return new Message(*this); }
  void copy_from(const tlm_extension_base& other) override {
    *this = static_cast<const Message&>(other);
  }

  std::variant<BoxedPacket, LinkCredit> cargo;
  const HostedSlice* slice = nullptr;
  int job = 0;
  // Of the sender.
  int chip = 0;
  Direction side = 0;
};

// What the router takes for another.
class IciPorts::Neighbour final : private LinkProtocol::Forward, private LinkProtocol::Backward {
 public:
  Neighbour(IciPorts& ports, Router& router, int chip)
      : ports_(ports),
        from_router_(fmt::format("to_chip{}", chip).c_str()),
        to_router_(fmt::format("from_chip{}", chip).c_str()) {
    from_router_.bind(static_cast<LinkProtocol::Forward&>(*this));
    to_router_.bind(static_cast<LinkProtocol::Backward&>(*this));
    router.to_links.bind(from_router_);
    to_router_.bind(router.from_links);
  }

  void Deliver(BoxedPacket& packet, sc_core::sc_time delay) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    to_router_->nb_transport_fw(packet, phase, delay);
  }
  void Deliver(LinkCredit& credit, sc_core::sc_time delay) {
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    from_router_->nb_transport_bw(credit, phase, delay);
  }

 private:
  tlm::tlm_sync_enum nb_transport_fw(BoxedPacket& packet, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& delay) override {
    const Direction side = packet->direction;
    ports_.Depart(side, std::move(packet), delay);
    return tlm::TLM_COMPLETED;
  }
  tlm::tlm_sync_enum nb_transport_bw(LinkCredit& credit, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& delay) override {
    ports_.Depart(Opposite(credit.direction), credit, delay);
    return tlm::TLM_COMPLETED;
  }

  IciPorts& ports_;
  LinkProtocol::TargetSocket from_router_;
  LinkProtocol::InitiatorSocket to_router_;
};

IciPorts::Port::Port(const std::string& name, MemoryPort::Handler handler)
    : out((name + "_out").c_str()),
      in((name + "_in").c_str()),
      receiver((name + "_receiver").c_str(), std::move(handler)) {
  in.bind(receiver.socket);
}

IciPorts::IciPorts(HostedChip& chip) : chip_(chip) {
  Router& router = chip.chip().router();
  for (const int far : router.neighbours()) {
    neighbours_[far] = std::make_unique<Neighbour>(*this, router, far);
  }
  for (Direction side = 0; side < kDirections; ++side) {
    if (!router.HasLink(side)) continue;
    ports_[side] = std::make_unique<Port>(
        std::string(DirectionName(side)),
        [this, side](const PortAccess& access) { return Arrive(side, access); });
  }
  SpawnMethod("send_on_links", departure_due_, [this] { SendDue(); });
}

IciPorts::~IciPorts() = default;

void IciPorts::Depart(Direction side, std::variant<BoxedPacket, LinkCredit> cargo,
                      const sc_core::sc_time& delay) {
  HostedSlice& slice = chip_.slice();
  auto message = std::make_unique<Message>();
  message->cargo = std::move(cargo);
  message->slice = &slice;
  message->job = slice.job_number();
  message->chip = chip_.index();
  message->side = side;
  slice.CountInFlight(1);
  const uint64_t ticks =
      (sc_core::sc_time_stamp() + delay).value() - slice.run().clock.period_ticks();
  departures_.emplace(ticks, std::move(message));
  NotifyAt(departure_due_, ticks);
}

void IciPorts::SendDue() {
  HostedSlice& slice = chip_.slice();
  while (!departures_.empty() && departures_.begin()->first <= sc_core::sc_time_stamp().value()) {
    std::unique_ptr<Message> message = std::move(departures_.extract(departures_.begin()).mapped());
    if (message->job != slice.job_number()) continue;
    Granule* const granule = GranuleIn(message->cargo);
    const bool has_data = granule != nullptr && granule->part.bytes > 0;
    const uint64_t bare_address =
        std::holds_alternative<BoxedPacket>(message->cargo) ? kIciSignal : kIciCredit;
    HeapPayload::Hold payload =
        HeapPayload::Make(MemoryAccess::kWrite, has_data ? kIciData : bare_address,
                          has_data ? granule->part.bytes : kBareBytes);
    if (has_data && !slice.run().timing_only) {
      const std::vector<uint8_t> data = std::exchange(granule->contents->data, {});
      std::copy(data.begin(), data.end(), payload->get_data_ptr());
    }
    const auto check = [this, side = message->side,
                        job = message->job](const tlm::tlm_generic_payload& answer) {
      if (answer.is_response_ok() || job != chip_.slice().job_number()) return;
      chip_.Fail(fmt::format("its link {} answered {}", DirectionName(side),
                             answer.get_response_string()));
    };
    PhasedSocket& socket = ports_[message->side]->out;
    payload->set_extension(message.release());  // The payload frees it.
    socket.Send(std::move(payload), check);
  }
  if (!departures_.empty()) NotifyAt(departure_due_, departures_.begin()->first);
}

bool IciPorts::Arrive(Direction side, const PortAccess& access) {
  if (access.is_debug) return false;
  HostedSlice& slice = chip_.slice();
  const int far = slice.topology().Neighbour(chip_.index(), side).value();
  const Message* message = access.payload->get_extension<Message>();
  if (message == nullptr || message->slice != &slice || message->chip != far ||
      message->side != Opposite(side)) {
    chip_.Fail(fmt::format("its link {} takes only what chip {} sends by {}, with its extension",
                           DirectionName(side), far, DirectionName(Opposite(side))));
    return false;
  }
  // That of a job that was cut off.
  if (message->job != slice.job_number()) return true;

  std::variant<BoxedPacket, LinkCredit> cargo = message->cargo;
  if (Granule* granule = GranuleIn(cargo); granule != nullptr && !slice.run().timing_only) {
    if (access.bytes < granule->part.bytes) return false;
    granule->contents->data.assign(access.data, access.data + granule->part.bytes);
  }
  const auto delay = access.delay + sc_core::sc_time::from_value(slice.run().clock.period_ticks());
  std::visit([&](auto& body) { neighbours_.at(far)->Deliver(body, delay); }, cargo);
  slice.CountInFlight(-1);
  return true;
}

}  // namespace tpuvp
