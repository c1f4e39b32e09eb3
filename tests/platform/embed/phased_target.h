#pragma once

#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include <functional>
#include <random>
#include <vector>

#include "tests/harness/protocol_checker.h"

namespace tpuvp {

// The ways in which the base protocol lets a target take a request.
enum class TargetStyle : uint8_t {
  kCompletes,      // TLM_COMPLETED.
  kResponds,       // TLM_UPDATED, to BEGIN_RESP.
  kEndsRequest,    // TLM_UPDATED, to END_REQ.
  kPushesBack,     // TLM_ACCEPTED. END_REQ comes late, and responses in any order.
  kSkipsEndOfReq,  // TLM_ACCEPTED, and then only BEGIN_RESP.
};
inline constexpr TargetStyle kTargetStyles[] = {TargetStyle::kCompletes, TargetStyle::kResponds,
                                                TargetStyle::kEndsRequest, TargetStyle::kPushesBack,
                                                TargetStyle::kSkipsEndOfReq};

// A target behind a protocol checker. It retains every payload, to the end of the test.
class PhasedTarget : public sc_core::sc_module {
 public:
  using Payload = tlm::tlm_generic_payload;

  // Does a transaction, debug or not, and returns whether it could.
  std::function<bool(Payload&)> serve;
  sc_core::sc_time latency{100, sc_core::SC_NS};
  size_t most_open = 0;

  PhasedTarget(const sc_core::sc_module_name& name, TargetStyle style,
               tlm::tlm_initiator_socket<>& initiator)
      : sc_module(name), style_(style) {
    initiator.bind(checker_.from_initiator);
    checker_.to_target.bind(socket_);
    socket_.register_nb_transport_fw(this, &PhasedTarget::Forward);
    socket_.register_transport_dbg(this, &PhasedTarget::Debug);
    sc_core::sc_spawn([this] { EndRequests(); }, "end_requests");
    sc_core::sc_spawn([this] { Respond(); }, "respond");
  }
  ~PhasedTarget() override {
    for (const auto& [payload, address] : retained_) {
      EXPECT_EQ(payload->get_address(), address) << "a payload was reused while it was held";
      EXPECT_EQ(payload->get_ref_count(), 1);
      payload->release();
    }
  }

  size_t transactions() const { return retained_.size(); }

 private:
  tlm::tlm_sync_enum Forward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) {
      --open_;
      response_ended_.notify(delay);
      return tlm::TLM_COMPLETED;
    }
    payload.acquire();
    retained_.emplace_back(&payload, payload.get_address());
    most_open = std::max(most_open, open_ + 1);
    if (style_ != TargetStyle::kCompletes) ++open_;
    if (style_ == TargetStyle::kCompletes || style_ == TargetStyle::kResponds) {
      Serve(payload);
      delay += latency;
      phase = tlm::BEGIN_RESP;
      return style_ == TargetStyle::kCompletes ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
    }
    if (style_ == TargetStyle::kPushesBack) {
      requests_.notify(payload, delay + RandomPartOf(latency / 4));
      return tlm::TLM_ACCEPTED;
    }
    responses_.notify(payload, delay + latency);
    if (style_ == TargetStyle::kSkipsEndOfReq) return tlm::TLM_ACCEPTED;
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void EndRequests() {
    while (true) {
      Payload& payload = Next(requests_);
      Send(payload, tlm::END_REQ);
      responses_.notify(payload, RandomPartOf(2 * latency));
    }
  }
  void Respond() {
    while (true) {
      Payload& payload = Next(responses_);
      Serve(payload);
      EXPECT_EQ(Send(payload, tlm::BEGIN_RESP), tlm::TLM_ACCEPTED);
      wait(response_ended_);
    }
  }
  Payload& Next(tlm_utils::peq_with_get<Payload>& queue) {
    while (true) {
      if (Payload* payload = queue.get_next_transaction()) return *payload;
      wait(queue.get_event());
    }
  }
  tlm::tlm_sync_enum Send(Payload& payload, tlm::tlm_phase phase) {
    sc_core::sc_time delay;
    return socket_->nb_transport_bw(payload, phase, delay);
  }
  void Serve(Payload& payload) const {
    payload.set_response_status(serve(payload) ? tlm::TLM_OK_RESPONSE
                                               : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  unsigned Debug(Payload& payload) { return serve(payload) ? payload.get_data_length() : 0; }
  sc_core::sc_time RandomPartOf(const sc_core::sc_time& time) {
    return sc_core::sc_time::from_value(random_() % time.value());
  }

  const TargetStyle style_;
  ProtocolChecker checker_{"checker"};
  tlm_utils::simple_target_socket<PhasedTarget> socket_{"socket"};
  tlm_utils::peq_with_get<Payload> requests_{"requests"};
  tlm_utils::peq_with_get<Payload> responses_{"responses"};
  sc_core::sc_event response_ended_;
  std::vector<std::pair<Payload*, uint64_t>> retained_;
  size_t open_ = 0;
  std::mt19937 random_{1};
};

}  // namespace tpuvp
