// Two linked chips behind one host, whose driver is driver.c. The job is checked for races, and
// leaves a report and a waveform in out/job1. Give a port as the second argument to debug it.

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tpuvp/torus.h>

#include <algorithm>
#include <cstring>
#include <iostream>
#include <stdexcept>
#include <vector>

#include "driver.h"

namespace {

using sc_core::SC_NS;
using sc_core::sc_time;

// A processor and its memory.
class Host : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_initiator_socket<Host> to_bars{"to_bars"};
  tlm_utils::multi_passthrough_target_socket<Host> from_chips{"from_chips"};
  sc_core::sc_vector<sc_core::sc_signal<bool>> interrupts{"interrupts", kChips};
  bool succeeded = false;

  Host(const sc_core::sc_module_name& name, const tpuvp::Firmware& firmware)
      : sc_module(name), firmware_(firmware) {
    from_chips.register_b_transport(this, &Host::ServeMemory);
#if SC_VERSION_MAJOR < 3
    SC_HAS_PROCESS(Host);
#endif
    SC_THREAD(Run);
  }

  void AccessBar(tlm::tlm_command command, int chip, uint32_t offset, uint32_t& word) {
    tlm::tlm_generic_payload access;
    access.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
    access.set_data_length(sizeof word);
    access.set_streaming_width(sizeof word);
    access.set_command(command);
    access.set_address(offset);
    sc_time delay(50, SC_NS);
    to_bars[chip]->b_transport(access, delay);
    wait(delay);
    if (!access.is_response_ok()) throw std::runtime_error(access.get_response_string());
  }

  void SleepUntilInterrupt() {
    if (interrupts[0].read() || interrupts[1].read()) return;
    wait(interrupts[0].posedge_event() | interrupts[1].posedge_event());
  }

 private:
  static constexpr int kBatches = 3;

  void Run() {
    const tpuvp::FirmwareTensor& x = firmware_.Argument("x");
    const tpuvp::FirmwareTensor& y = firmware_.Result("y");
    std::copy(firmware_.elf().begin(), firmware_.elf().end(), ram_.begin());
    driver tpus{this, {}};
    if (driver_start(&tpus, 0, firmware_.elf().size()) != 0) return;

    for (int batch = 0; batch < kBatches; ++batch) {
      std::vector<float> values(x.shape[0]);
      for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 50 + batch);
      std::memcpy(&ram_[x.address - tpuvp::host::kHostMemoryBase], values.data(), x.bytes);
      if (driver_run_batch(&tpus) != 0) return;

      for (float& value : values) value = value * value * value * value;
      const bool is_right =
          std::memcmp(&ram_[y.address - tpuvp::host::kHostMemoryBase], values.data(), y.bytes) == 0;
      std::cout << "Batch " << batch << " is " << (is_right ? "right" : "wrong") << " at "
                << sc_core::sc_time_stamp() << ".\n";
      if (!is_right) return;
    }
    succeeded = driver_await_exit(&tpus) == 0;
  }

  void ServeMemory(int /*chip*/, tlm::tlm_generic_payload& burst, sc_time& delay) {
    const bool fits = burst.get_address() <= ram_.size() - burst.get_data_length();
    burst.set_response_status(fits ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (!fits) return;
    uint8_t* const cells = &ram_[burst.get_address()];
    if (burst.is_read()) std::copy_n(cells, burst.get_data_length(), burst.get_data_ptr());
    if (burst.is_write()) std::copy_n(burst.get_data_ptr(), burst.get_data_length(), cells);
    delay += sc_time(80, SC_NS);
  }

  const tpuvp::Firmware& firmware_;
  std::vector<uint8_t> ram_ = std::vector<uint8_t>(1 << 20);
};

}  // namespace

uint32_t bar_read(void* platform, int chip, uint32_t offset) {
  uint32_t value = 0;
  static_cast<Host*>(platform)->AccessBar(tlm::TLM_READ_COMMAND, chip, offset, value);
  return value;
}

void bar_write(void* platform, int chip, uint32_t offset, uint32_t value) {
  static_cast<Host*>(platform)->AccessBar(tlm::TLM_WRITE_COMMAND, chip, offset, value);
}

void sleep_until_interrupt(void* platform) { static_cast<Host*>(platform)->SleepUntilInterrupt(); }

int sc_main(int argc, char** argv) {
  const tpuvp::Firmware firmware(argc > 1 ? argv[1] : "pipeline.elf");
  tpuvp::DeviceOptions options;
  options.port_is_bar = true;
  options.checks = true;
  options.out = "out";
  options.vcd = true;
  if (argc > 2) options.gdb = std::stoi(argv[2]);

  tpuvp::Torus tpus("tpus", "2x1", options);
  Host cpu("cpu", firmware);
  sc_core::sc_signal<bool> reset("reset");
  for (int chip = 0; chip < kChips; ++chip) {
    cpu.to_bars.bind(tpus[chip].host_port);
    tpus[chip].host_memory.bind(cpu.from_chips);
    tpus[chip].reset.bind(reset);
    tpus[chip].interrupt.bind(cpu.interrupts[chip]);
  }
  sc_core::sc_start();

  std::cerr << tpus[0].ExplainDeadlock();
  return cpu.succeeded ? 0 : 1;
}
