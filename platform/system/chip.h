#pragma once

#include <memory>
#include <vector>

#include "models/host/host_port.h"
#include "platform/system/core.h"

namespace tpuvp {

class Router;

// One or two cores, their memories, a router and a host port. It stays idle until the host starts
// it. Device wraps it for other platforms.
class Chip : public sc_core::sc_module {
 public:
  Chip(const sc_core::sc_module_name& name, int index, const ChipSetup& setup,
       TraceScope scope = {});
  ~Chip() override;

  HostPort& host() const { return *host_; }
  Router& router() const { return *router_; }
  const std::vector<std::unique_ptr<Core>>& cores() const { return cores_; }

  // Null unless the setup asks for an external HBM, and then to be bound to it.
  tlm::tlm_initiator_socket<>* external_hbm() const;

  // As Block's, for every block. But the router serves other chips too, so it is reset only as a
  // job begins.
  void HaltFrom(Cycle cycle);
  void Reset();
  void BeginJob(Cycle origin);
  // Whether a signal or another chip's bytes are still on their way through it.
  bool HasTraffic() const;

  ChipOutcome OutcomeAt(Cycle end) const;
  // As Outcome::assumed_indices.
  bool AssumedIndices() const;

 private:
  void ConnectCore(int index);

  std::unique_ptr<MemorySystem> memories_;
  std::vector<std::unique_ptr<Core>> cores_;
  std::unique_ptr<Router> router_;
  std::unique_ptr<HostPort> host_;
};

}  // namespace tpuvp
