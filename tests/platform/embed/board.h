#pragma once

#include <gmock/gmock.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <tpuvp/device.h>

#include <algorithm>
#include <vector>

#include "tests/harness/protocol_checker.h"

namespace tpuvp {

// Returns the payload's length, or 0 if it lies outside the bytes.
inline unsigned MoveBytes(tlm::tlm_generic_payload& payload, std::vector<uint8_t>& bytes) {
  const unsigned count = payload.get_data_length();
  if (payload.get_address() + count > bytes.size()) return 0;
  uint8_t* const own = bytes.data() + payload.get_address();
  uint8_t* const data = payload.get_data_ptr();
  const uint8_t* const enables = payload.get_byte_enable_ptr();
  for (unsigned i = 0; i < count; ++i) {
    if (enables != nullptr && enables[i % payload.get_byte_enable_length()] == 0) continue;
    payload.is_read() ? data[i] = own[i] : own[i] = data[i];
  }
  return count;
}

// Refuses DMI, and waits in b_transport.
class SlowMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<SlowMemory> socket{"socket"};
  std::vector<uint8_t> bytes = std::vector<uint8_t>(1 << 20);
  sc_core::sc_time latency{50, sc_core::SC_NS};
  int open_transactions = 0;
  // Holds each payload that has a memory manager, with the address that it had.
  bool retains = false;
  std::vector<std::pair<tlm::tlm_generic_payload*, uint64_t>> retained;

  explicit SlowMemory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &SlowMemory::Transport);
    socket.register_transport_dbg(this, &SlowMemory::Debug);
  }

 private:
  void Transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    if (retains && payload.has_mm()) {
      payload.acquire();
      retained.emplace_back(&payload, payload.get_address());
    }
    ++open_transactions;
    wait(latency);
    --open_transactions;
    payload.set_response_status(Debug(payload) != 0 ? tlm::TLM_OK_RESPONSE
                                                    : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }

  unsigned Debug(tlm::tlm_generic_payload& payload) { return MoveBytes(payload, bytes); }
};

// A platform of someone else's, with a protocol checker on each of the device's own sockets.
class Board : public sc_core::sc_module {
  const std::unique_ptr<Device> own_device_;

 public:
  Device& device;
  SlowMemory ram{"ram"};
  std::unique_ptr<SlowMemory> hbm;
  sc_core::sc_signal<bool> reset{"reset"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  tlm_utils::simple_initiator_socket<Board> bus{"bus"};

  explicit Board(const sc_core::sc_module_name& name, const DeviceOptions& options = {})
      : sc_module(name),
        own_device_(std::make_unique<Device>("device", options)),
        device(*own_device_) {
    Bind();
    if (!options.external_hbm || options.hbm_outstanding > 0) return;
    hbm = std::make_unique<SlowMemory>("hbm");
    device.hbm().bind(hbm->socket);
  }
  Board(const sc_core::sc_module_name& name, Device& linked) : sc_module(name), device(linked) {
    Bind();
  }

  static void Fill(tlm::tlm_generic_payload& payload, tlm::tlm_command command, uint64_t address,
                   void* data, unsigned bytes) {
    payload.set_data_ptr(static_cast<uint8_t*>(data));
    payload.set_streaming_width(bytes);
    payload.set_data_length(bytes);
    payload.set_address(address);
    payload.set_command(command);
  }
  tlm::tlm_response_status Send(tlm::tlm_generic_payload& payload) {
    sc_core::sc_time delay;
    bus->b_transport(payload, delay);
    return payload.get_response_status();
  }
  bool Access(tlm::tlm_command command, uint64_t address, void* data, unsigned bytes) {
    tlm::tlm_generic_payload payload;
    Fill(payload, command, address, data, bytes);
    return Send(payload) == tlm::TLM_OK_RESPONSE;
  }
  bool TryWrite(uint64_t address, uint64_t word) {
    return Access(tlm::TLM_WRITE_COMMAND, address, &word, sizeof word);
  }
  void Write(uint64_t address, uint64_t word) { EXPECT_TRUE(TryWrite(address, word)) << address; }
  uint64_t Read(uint64_t address) {
    uint64_t word = 0;
    EXPECT_TRUE(Access(tlm::TLM_READ_COMMAND, address, &word, sizeof word)) << address;
    return word;
  }

  // Returns the status, and acknowledges it.
  uint64_t AwaitInterrupt() {
    Settle();
    if (!interrupt.read()) sc_core::wait(interrupt.posedge_event());
    const uint64_t status = Read(host::kStatus);
    Write(host::kStatus, status);
    return status;
  }
  uint64_t Command(uint64_t command) {
    Write(host::kControl, command);
    return AwaitInterrupt();
  }
  void SetCopy(uint64_t host_address, uint64_t chip_address, uint64_t bytes) {
    Write(host::kHostAddress, host_address);
    Write(host::kChipAddress, chip_address);
    Write(host::kCopyBytes, bytes);
  }
  void PulseReset() {
    reset.write(true);
    Settle();
    EXPECT_FALSE(TryWrite(host::kControl, host::kStart));
    reset.write(false);
    Settle();
  }
  // Lets the lines follow the status.
  static void Settle() {
    for (int delta = 0; delta < 3; ++delta) sc_core::wait(sc_core::SC_ZERO_TIME);
  }

 private:
  void Bind() {
    bus.bind(port_checker_.from_initiator);
    port_checker_.to_target.bind(device.host_port);
    device.host_memory.bind(ram_checker_.from_initiator);
    ram_checker_.to_target.bind(ram.socket);
    device.reset.bind(reset);
    device.interrupt.bind(interrupt);
  }

  ProtocolChecker port_checker_{"port_checker"};
  ProtocolChecker ram_checker_{"ram_checker"};
};

}  // namespace tpuvp
