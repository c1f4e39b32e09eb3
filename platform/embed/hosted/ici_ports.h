#pragma once

#include <array>
#include <map>
#include <memory>
#include <tlm>
#include <vector>

#include "models/ici/packet.h"
#include "models/kernel/memory_port.h"
#include "models/memory/phased_socket.h"

namespace tpuvp {

class HostedChip;

// Turns what a router exchanges with its neighbours into base-protocol transactions, and back. One
// leaves a cycle before it is due at the far router, and is due a cycle after it has come. So
// sockets that are bound directly add nothing to a link's time.
class IciPorts {
 public:
  struct Port {
    Port(const std::string& name, MemoryPort::Handler handler);

    PhasedSocket out;
    tlm::tlm_target_socket<> in;
    MemoryPort receiver;
  };

  // Make it in the device's constructor.
  explicit IciPorts(HostedChip& chip);
  ~IciPorts();

  // Null if the chip has no link there.
  Port* PortOf(Direction side) const { return ports_[side].get(); }

 private:
  struct Message;
  class Neighbour;

  void Depart(Direction side, std::variant<BoxedPacket, LinkCredit> cargo,
              const sc_core::sc_time& delay);
  void SendDue();
  bool Arrive(Direction side, const PortAccess& access);

  HostedChip& chip_;
  std::map<int, std::unique_ptr<Neighbour>> neighbours_;  // By chip.
  std::array<std::unique_ptr<Port>, kDirections> ports_;
  // By the kernel's time, and then in the router's order.
  std::multimap<uint64_t, std::unique_ptr<Message>> departures_;
  sc_core::sc_event departure_due_;
};

}  // namespace tpuvp
