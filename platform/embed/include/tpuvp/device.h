#pragma once

#include <tpuvp/device_options.h>
#include <tpuvp/firmware.h>
#include <tpuvp/registers.h>
#include <tpuvp/slice.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

namespace tpuvp {

// One chip, for any SystemC platform. It schedules no event while it is idle, and reports whatever
// goes wrong in a job through host::kFailed and failure_message().
class Device : public sc_core::sc_module {
 public:
  // The chip's memories and the registers of registers.h.
  tlm::tlm_target_socket<> host_port{"host_port"};
  // The chip's way to the host's memory, by b_transport. Only loads and copies need it.
  tlm::tlm_initiator_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>
      host_memory{"host_memory"};
  // Both are active high.
  sc_core::sc_in<bool> reset{"reset"};
  sc_core::sc_out<bool> interrupt{"interrupt"};

  // Set the time resolution first, if at all. Throws std::runtime_error for a bad chip or setting.
  explicit Device(const sc_core::sc_module_name& name, DeviceOptions options = {});
  // One of several. Throws std::logic_error if the slice has no such chip, or has its device
  // already.
  Device(const sc_core::sc_module_name& name, const Slice& slice, int chip);
  ~Device() override;

  // To be bound to your HBM, whose first byte has address 0. Throws std::logic_error without
  // DeviceOptions::external_hbm.
  tlm::tlm_initiator_socket<>& hbm();
  // Bind ici_out(side) to the neighbour's ici_in(OppositeOf(side)), for each side that has one.
  // They throw std::logic_error for any other.
  tlm::tlm_initiator_socket<>& ici_out(Side side);
  tlm::tlm_target_socket<>& ici_in(Side side);

  // Resets the device and loads the firmware, in no simulated time and perhaps before the
  // simulation. If the firmware does not suit the chip, it returns false and the device has failed.
  [[nodiscard]] bool Load(const Firmware& firmware);

  // "kernel.c:12: chip 0 core 1 mxu0, cycle 1520: cause". Empty unless the device has failed.
  std::string failure_message() const;
  // Which queues wait for what, for a job that is still running when the kernel has no events left.
  // Empty if no job is running.
  std::string ExplainDeadlock() const;

  // Ends the slice's job, if it has one, and writes its files. Chips that were running have then
  // failed. The destructor calls it too.
  void EndJob();

  int core_count() const;
  // The chip's clock period, rounded to the time resolution.
  sc_core::sc_time clock_period() const;

 private:
  class Impl;

  void start_of_simulation() override;

  std::unique_ptr<Impl> impl_;
};

}  // namespace tpuvp
