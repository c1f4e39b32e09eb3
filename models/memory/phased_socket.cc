#include "models/memory/phased_socket.h"

#include <algorithm>
#include <utility>

#include "models/kernel/spawn_method.h"

namespace tpuvp {

using sc_core::sc_time_stamp;

PhasedSocket::PhasedSocket(const char* name, size_t max_outstanding)
    : tlm_initiator_socket(name), max_outstanding_(max_outstanding) {
  bind(backward_);
  SpawnMethod(name, proceed_, [this] { Proceed(); });
}

void PhasedSocket::Send(HeapPayload::Hold payload, ResponseHandler on_response) {
  waiting_.push_back({std::move(payload), std::move(on_response)});
  proceed_.notify(sc_core::SC_ZERO_TIME);
}

void PhasedSocket::Abandon() {
  waiting_.clear();
  for (Transaction& transaction : outstanding_) transaction.on_response = nullptr;
}

// Only this process calls the target, so never from within a call of the target's.
void PhasedSocket::Proceed() {
  while (EndFirstDueResponse() || BeginNextRequest()) {
  }
  sc_core::sc_time next = sc_core::sc_max_time();
  if (!waiting_.empty() && next_request_time_ > sc_time_stamp()) next = next_request_time_;
  for (const Transaction& each : outstanding_) next = std::min(next, each.response_time);
  if (next != sc_core::sc_max_time()) proceed_.notify(next - sc_time_stamp());
}

bool PhasedSocket::EndFirstDueResponse() {
  const auto due = std::find_if(outstanding_.begin(), outstanding_.end(), [](const auto& each) {
    return each.response_time <= sc_time_stamp();
  });
  if (due == outstanding_.end()) return false;
  const Transaction ended = std::move(*due);
  outstanding_.erase(due);
  if (ended.on_response) ended.on_response(*ended.payload);
  if (ended.needs_end_resp) {
    tlm::tlm_phase phase = tlm::END_RESP;
    sc_core::sc_time delay;
    (*this)->nb_transport_fw(*ended.payload, phase, delay);
  }
  return true;
}

bool PhasedSocket::BeginNextRequest() {
  if (waiting_.empty() || requesting_ != nullptr || next_request_time_ > sc_time_stamp() ||
      outstanding_.size() >= max_outstanding_) {
    return false;
  }
  HeapPayload& payload = *outstanding_.emplace_back(std::move(waiting_.front())).payload;
  waiting_.pop_front();
  requesting_ = &payload;
  if (tap) tap->BeginRequest(payload);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  const tlm::tlm_sync_enum status = (*this)->nb_transport_fw(payload, phase, delay);
  if (status == tlm::TLM_COMPLETED) BeginResponse(payload, delay, /*needs_end_resp=*/false);
  if (status == tlm::TLM_UPDATED) backward_.nb_transport_bw(payload, phase, delay);
  return true;
}

void PhasedSocket::EndRequest(const tlm::tlm_generic_payload& payload,
                              const sc_core::sc_time& delay) {
  if (requesting_ != &payload) return;
  requesting_ = nullptr;
  if (tap) tap->EndRequest(delay);
  next_request_time_ = sc_time_stamp() + delay;
  proceed_.notify(delay);
}

void PhasedSocket::BeginResponse(const tlm::tlm_generic_payload& payload,
                                 const sc_core::sc_time& delay, bool needs_end_resp) {
  const auto own = std::find_if(outstanding_.begin(), outstanding_.end(),
                                [&](const auto& each) { return each.payload.get() == &payload; });
  if (own == outstanding_.end()) {
    return SC_REPORT_ERROR(name(), "BEGIN_RESP came for a transaction that is not outstanding");
  }
  EndRequest(payload, delay);
  if (tap) tap->BeginResponse(delay);
  own->response_time = sc_time_stamp() + delay;
  own->needs_end_resp = needs_end_resp;
  proceed_.notify(delay);
}

tlm::tlm_sync_enum PhasedSocket::Backward::nb_transport_bw(tlm::tlm_generic_payload& payload,
                                                           tlm::tlm_phase& phase,
                                                           sc_core::sc_time& delay) {
  if (phase == tlm::END_REQ) socket.EndRequest(payload, delay);
  if (phase == tlm::BEGIN_RESP) socket.BeginResponse(payload, delay, /*needs_end_resp=*/true);
  return tlm::TLM_ACCEPTED;
}

void PhasedSocket::Backward::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  if (socket.on_invalidate_dmi) socket.on_invalidate_dmi(first, last);
}

}  // namespace tpuvp
