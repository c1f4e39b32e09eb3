#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <list>
#include <optional>
#include <systemc>
#include <tlm>

#include "models/memory/heap_payload.h"
#include "models/memory/socket_tap.h"

namespace tpuvp {

// An initiator socket that takes its transactions through the four phases of the base protocol,
// several at a time. A target may answer them in any order, and leave out phases as it is allowed.
class PhasedSocket final : public tlm::tlm_initiator_socket<> {
 public:
  using ResponseHandler = std::function<void(const tlm::tlm_generic_payload&)>;

  // Make it in a module's constructor.
  explicit PhasedSocket(const char* name,
                        size_t max_outstanding = std::numeric_limits<size_t>::max());

  // Requests leave in order, as the target and the limit allow. It never waits.
  void Send(HeapPayload::Hold payload, ResponseHandler on_response);
  // What has not left never will, and what has is completed without a call to its handler.
  void Abandon();

  std::function<void(uint64_t first, uint64_t last)> on_invalidate_dmi;
  std::optional<SocketTap> tap;

 private:
  struct Transaction {
    HeapPayload::Hold payload;
    ResponseHandler on_response;
    // Never, until the target has announced it.
    sc_core::sc_time response_time = sc_core::sc_max_time();
    bool needs_end_resp = false;
  };
  struct Backward final : tlm::tlm_bw_transport_if<> {
    explicit Backward(PhasedSocket& socket) : socket(socket) {}
    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;

    PhasedSocket& socket;
  };

  void Proceed();
  bool EndFirstDueResponse();
  bool BeginNextRequest();
  void EndRequest(const tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay);
  void BeginResponse(const tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay,
                     bool needs_end_resp);

  const size_t max_outstanding_;
  Backward backward_{*this};
  std::deque<Transaction> waiting_;
  std::list<Transaction> outstanding_;
  // The one between its BEGIN_REQ and its END_REQ, if any.
  const tlm::tlm_generic_payload* requesting_ = nullptr;
  sc_core::sc_time next_request_time_;
  sc_core::sc_event proceed_;
};

}  // namespace tpuvp
