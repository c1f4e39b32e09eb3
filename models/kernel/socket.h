#pragma once

#include <cassert>
#include <tlm>
#include <utility>

#include "models/kernel/block.h"
#include "models/kernel/inbox.h"

// TLM-2.0 sockets for messages inside a chip and between chips. Each pair of a request and a
// response type is a protocol of its own, with one phase each way: nb_transport hands a message
// over with its latency as the annotated delay, and returns TLM_COMPLETED.
//
// A message is any movable type with `uint64_t sender() const`, or a Boxed one. A socket is the
// inbox of what it receives. It may be bound to any number of others, or none; Send counts them in
// binding order.

namespace tpuvp {

// The response of a one-way protocol.
struct NoResponse {
  uint64_t sender() const { return 0; }
};

template <typename Request, typename Response>
struct Protocol {
  struct Forward : tlm::tlm_fw_nonblocking_transport_if<Request> {
    using protocol_types = Protocol;
  };
  struct Backward : tlm::tlm_bw_nonblocking_transport_if<Response> {
    using protocol_types = Protocol;
  };

  static constexpr auto kBinding = sc_core::SC_ZERO_OR_MORE_BOUND;
  using InitiatorSocket = tlm::tlm_base_initiator_socket<32, Forward, Backward, 0, kBinding>;
  using TargetSocket = tlm::tlm_base_target_socket<32, Forward, Backward, 0, kBinding>;
};

inline sc_core::sc_time DelayUntil(const Block& block, Cycle cycle) {
  assert(cycle > block.now());
  return sc_core::sc_time::from_value(block.clock().TicksAt(cycle) - block.now_ticks());
}

inline Cycle CycleAfter(const Block& block, const sc_core::sc_time& delay) {
  return block.clock().CycleAt(block.now_ticks() + delay.value());
}

template <typename Request, typename Response = NoResponse>
class Initiator final : public Protocol<Request, Response>::InitiatorSocket {
 public:
  Initiator(const char* name, Block& owner)
      : Protocol<Request, Response>::InitiatorSocket(name), receiver_(owner) {
    this->bind(receiver_);
  }

  // `cycle` is when the request arrives, and must lie after the kernel's.
  void Send(Request request, Cycle cycle, int target = 0) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = DelayUntil(receiver_.owner(), cycle);
    (*this)[target]->nb_transport_fw(request, phase, delay);
  }

  Inbox<Response>& inbox() { return receiver_; }
  const Inbox<Response>& inbox() const { return receiver_; }

 private:
  struct Receiver final : Protocol<Request, Response>::Backward, Inbox<Response> {
    using Inbox<Response>::Inbox;
    Block& owner() const { return this->owner_; }
    tlm::tlm_sync_enum nb_transport_bw(Response& response, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& delay) override {
      this->Push(CycleAfter(owner(), delay), std::move(response));
      return tlm::TLM_COMPLETED;
    }
  };

  Receiver receiver_;
};

template <typename Request, typename Response = NoResponse>
class Target final : public Protocol<Request, Response>::TargetSocket {
 public:
  Target(const char* name, Block& owner)
      : Protocol<Request, Response>::TargetSocket(name), receiver_(owner) {
    this->bind(receiver_);
  }

  // `cycle` is when the response arrives, and must lie after the kernel's.
  void Send(Response response, Cycle cycle, int initiator = 0) {
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay = DelayUntil(receiver_.owner(), cycle);
    (*this)[initiator]->nb_transport_bw(response, phase, delay);
  }

  Inbox<Request>& inbox() { return receiver_; }
  const Inbox<Request>& inbox() const { return receiver_; }

 private:
  struct Receiver final : Protocol<Request, Response>::Forward, Inbox<Request> {
    using Inbox<Request>::Inbox;
    Block& owner() const { return this->owner_; }
    tlm::tlm_sync_enum nb_transport_fw(Request& request, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& delay) override {
      this->Push(CycleAfter(owner(), delay), std::move(request));
      return tlm::TLM_COMPLETED;
    }
  };

  Receiver receiver_;
};

}  // namespace tpuvp
