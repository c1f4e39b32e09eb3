#pragma once

#include <gtest/gtest.h>

#include <map>
#include <systemc>
#include <tlm>

namespace tpuvp {

// Goes between an initiator and a target, and fails the test when either breaks a rule of the
// TLM-2.0 base protocol.
class ProtocolChecker : public sc_core::sc_module,
                        public tlm::tlm_fw_transport_if<>,
                        public tlm::tlm_bw_transport_if<> {
 public:
  using Payload = tlm::tlm_generic_payload;
  using Time = sc_core::sc_time;

  tlm::tlm_target_socket<> from_initiator{"from_initiator"};
  tlm::tlm_initiator_socket<> to_target{"to_target"};

  explicit ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
    from_initiator.bind(*this);
    to_target.bind(*this);
  }
  ~ProtocolChecker() override { EXPECT_TRUE(open_.empty()) << "a transaction never completed"; }

  void b_transport(Payload& payload, Time& delay) override {
    EXPECT_NE(sc_core::sc_get_current_process_handle().proc_kind(), sc_core::SC_METHOD_PROC_);
    CheckRequest(payload);
    const Time sent = At(delay);
    to_target->b_transport(payload, delay);
    EXPECT_GE(At(delay), sent) << "time went backwards";
    CheckResponse(payload);
  }

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     Time& delay) override {
    EXPECT_TRUE(phase == tlm::BEGIN_REQ || phase == tlm::END_RESP) << phase;
    Enter(payload, phase, delay);
    return Returned(to_target->nb_transport_fw(payload, phase, delay), payload, phase, delay);
  }

  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     Time& delay) override {
    EXPECT_TRUE(phase == tlm::END_REQ || phase == tlm::BEGIN_RESP) << phase;
    Enter(payload, phase, delay);
    return Returned(from_initiator->nb_transport_bw(payload, phase, delay), payload, phase, delay);
  }

  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override {
    const uint64_t address = payload.get_address();
    const bool granted = to_target->get_direct_mem_ptr(payload, dmi);
    EXPECT_LE(dmi.get_start_address(), address);
    EXPECT_GE(dmi.get_end_address(), address);
    EXPECT_TRUE(!granted || (dmi.get_dmi_ptr() != nullptr && !dmi.is_none_allowed()));
    return granted;
  }

  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
    EXPECT_LE(first, last);
    from_initiator->invalidate_direct_mem_ptr(first, last);
  }

  unsigned transport_dbg(Payload& payload) override {
    const uint64_t deltas = sc_core::sc_delta_count();
    const unsigned moved = to_target->transport_dbg(payload);
    EXPECT_EQ(sc_core::sc_delta_count(), deltas) << "transport_dbg waited";
    EXPECT_LE(moved, payload.get_data_length());
    return moved;
  }

 private:
  struct Progress {
    unsigned phase = tlm::UNINITIALIZED_PHASE;
    Time time;
  };

  static Time At(const Time& delay) { return sc_core::sc_time_stamp() + delay; }

  static void CheckRequest(const Payload& payload) {
    EXPECT_EQ(payload.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
    EXPECT_FALSE(payload.is_dmi_allowed());
    if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return;
    EXPECT_NE(payload.get_data_ptr(), nullptr);
    EXPECT_NE(payload.get_data_length(), 0U);
    EXPECT_NE(payload.get_streaming_width(), 0U);
    EXPECT_TRUE(payload.get_byte_enable_ptr() == nullptr || payload.get_byte_enable_length() != 0);
  }

  static void CheckResponse(const Payload& payload) {
    EXPECT_NE(payload.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
  }

  bool AnyIn(unsigned phase) const {
    for (const auto& [payload, progress] : open_) {
      if (progress.phase == phase) return true;
    }
    return false;
  }

  void Enter(Payload& payload, unsigned phase, const Time& delay) {
    Progress& progress = open_[&payload];
    // Only END_REQ may be left out.
    EXPECT_TRUE(phase == progress.phase + 1 ||
                (phase == tlm::BEGIN_RESP && progress.phase == tlm::BEGIN_REQ))
        << "phase " << phase << " after " << progress.phase;
    EXPECT_GE(At(delay), progress.time) << "time went backwards";
    if (phase == tlm::BEGIN_REQ) {
      EXPECT_FALSE(AnyIn(tlm::BEGIN_REQ)) << "a second request before END_REQ";
      EXPECT_TRUE(payload.has_mm() && payload.get_ref_count() > 0);
      CheckRequest(payload);
    } else if (phase == tlm::BEGIN_RESP) {
      EXPECT_FALSE(AnyIn(tlm::BEGIN_RESP)) << "a second response before END_RESP";
      CheckResponse(payload);
    }
    progress = {phase, At(delay)};
    if (phase == tlm::END_RESP) open_.erase(&payload);
  }

  tlm::tlm_sync_enum Returned(tlm::tlm_sync_enum status, Payload& payload,
                              const tlm::tlm_phase& phase, const Time& delay) {
    if (status == tlm::TLM_UPDATED) Enter(payload, phase, delay);
    if (status == tlm::TLM_COMPLETED && open_.erase(&payload) != 0) CheckResponse(payload);
    return status;
  }

  std::map<const Payload*, Progress> open_;
};

}  // namespace tpuvp
