// Runs kernel.elf through the public headers, and exits 0 if it behaves as it did.
#include <tlm_utils/simple_initiator_socket.h>
#include <tpuvp/device.h>
#include <tpuvp/firmware.h>
#include <tpuvp/registers.h>

#include <iostream>

namespace host = tpuvp::host;

// A driver that was compiled into a host's own firmware has these numbers in it.
constexpr uint64_t kBase = uint64_t{1} << 48;
static_assert(host::kRegisterBase == kBase && host::kCoreWindowBytes == uint64_t{1} << 44);
static_assert(host::kControl == kBase && host::kStatus == kBase + 8 &&
              host::kDoorbell == kBase + 16);
static_assert(host::kMailbox == kBase + 24 && host::kCycles == kBase + 32);
static_assert(host::kHostAddress == kBase + 40 && host::kChipAddress == kBase + 48);
static_assert(host::kCopyBytes == kBase + 56 && host::SignalWord(1, 2, 3) == 0x3'0001'0002);
static_assert(host::kStart == 1 && host::kReset == 2 && host::kLoad == 3);
static_assert(host::kCopyToChip == 4 && host::kCopyToHost == 5);
static_assert(host::kRunning == 1 && host::kExited == 2 && host::kHasSignal == 4);
static_assert(host::kFailed == 8 && host::kCopying == 16 && host::kCopied == 32);

struct Host : sc_core::sc_module {
  explicit Host(const sc_core::sc_module_name& name) : sc_module(name) {}

  void Send(tlm::tlm_command command, uint64_t address, void* data, uint64_t bytes) {
    tlm::tlm_generic_payload request;
    request.set_command(command);
    request.set_address(address);
    request.set_data_ptr(static_cast<unsigned char*>(data));
    request.set_data_length(bytes);
    request.set_streaming_width(bytes);
    sc_core::sc_time delay;
    socket->b_transport(request, delay);
  }

  tlm_utils::simple_initiator_socket<Host> socket{"socket"};
};

int sc_main(int /*argc*/, char** argv) {
  std::string printed;
  tpuvp::DeviceOptions options;
  options.chip = "v5e";
  options.overrides = {"core.count=2"};
  options.external_hbm = false;
  options.timing_only = false;
  options.quantum_cycles = 100;
  options.on_output = [&](int /*core*/, int /*descriptor*/, const std::string& text) {
    printed += text;
  };
  tpuvp::Device tpu("tpu", options);
  Host cpu("cpu");
  sc_core::sc_signal<bool> reset;
  sc_core::sc_signal<bool> interrupt;
  cpu.socket.bind(tpu.host_port);
  tpu.reset.bind(reset);
  tpu.interrupt.bind(interrupt);

  const tpuvp::Firmware firmware(argv[1]);
  const bool loaded = tpu.Load(firmware);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  std::vector<float> values(256, 3);
  for (const tpuvp::FirmwareTensor& argument : firmware.arguments()) {
    cpu.Send(tlm::TLM_WRITE_COMMAND, argument.address, values.data(), argument.bytes);
  }
  uint64_t word = host::kStart;
  cpu.Send(tlm::TLM_WRITE_COMMAND, host::kControl, &word, sizeof word);
  sc_core::sc_start();
  const tpuvp::FirmwareTensor& y = firmware.Result("y");
  cpu.Send(tlm::TLM_READ_COMMAND, y.address, values.data(), y.bytes);
  cpu.Send(tlm::TLM_READ_COMMAND, host::kStatus, &word, sizeof word);

  std::cerr << tpu.failure_message() << tpu.ExplainDeadlock();
  const bool ran = loaded && word == host::kExited && interrupt.read() && printed == "done\n" &&
                   values == std::vector<float>(256, 72);
  const bool is_described = y.name == "y" && y.type == "f32" && y.shape.size() == 2 &&
                            y.stride_bytes.front() == 64 && firmware.results().size() == 1 &&
                            firmware.Argument("b").bytes == 1024 && firmware.path() == argv[1] &&
                            firmware.AddressOf("main") > 0 && !firmware.elf().empty() &&
                            tpu.core_count() == 2 && tpu.clock_period() > sc_core::SC_ZERO_TIME;
  return ran && is_described ? 0 : 1;
}
