// Two chips multiply the same matrices, each with an HBM model of this platform's own. The models
// differ in bandwidth, so the results must be equal and the times must not.

#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <tpuvp/device.h>

#include <iostream>
#include <stdexcept>
#include <vector>

namespace {

namespace host = tpuvp::host;
using sc_core::SC_NS;
using sc_core::sc_time;

constexpr int kSide = 128;
using Matrix = std::vector<float>;

// One channel, whose pins take one burst at a time. Each is answered 60 ns after its turn there.
class Hbm : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Hbm> socket{"socket"};

  Hbm(const sc_core::sc_module_name& name, double gb_s) : sc_module(name), gb_s_(gb_s) {
    socket.register_nb_transport_fw(this, &Hbm::Request);
    socket.register_transport_dbg(this, &Hbm::Move);
#if SC_VERSION_MAJOR < 3
    SC_HAS_PROCESS(Hbm);
#endif
    SC_THREAD(Respond);
  }

 private:
  tlm::tlm_sync_enum Request(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_time& delay) {
    if (phase == tlm::END_RESP) {
      response_ended_.notify(delay);
      return tlm::TLM_COMPLETED;
    }
    const unsigned moved = Move(payload);
    payload.set_response_status(moved > 0 ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    delay += sc_time(moved / gb_s_, SC_NS);
    responses_.notify(payload, delay + sc_time(60, SC_NS));
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void Respond() {
    while (true) {
      wait(responses_.get_event());
      while (tlm::tlm_generic_payload* payload = responses_.get_next_transaction()) {
        tlm::tlm_phase phase = tlm::BEGIN_RESP;
        sc_time delay;
        if (socket->nb_transport_bw(*payload, phase, delay) == tlm::TLM_ACCEPTED)
          wait(response_ended_);
      }
    }
  }

  unsigned Move(tlm::tlm_generic_payload& payload) {
    const unsigned length = payload.get_data_length();
    if (payload.get_address() + length > cells_.size()) return 0;
    uint8_t* const cells = &cells_[payload.get_address()];
    uint8_t* const data = payload.get_data_ptr();
    const uint8_t* const enables = payload.get_byte_enable_ptr();
    for (unsigned i = 0; i < length; ++i) {
      if (enables != nullptr && enables[i % payload.get_byte_enable_length()] == 0) continue;
      payload.is_write() ? cells[i] = data[i] : data[i] = cells[i];
    }
    return length;
  }

  double gb_s_;
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> responses_{"responses"};
  sc_core::sc_event response_ended_;
  std::vector<uint8_t> cells_ = std::vector<uint8_t>(16 << 20);
};

tpuvp::DeviceOptions WithoutHbm() {
  tpuvp::DeviceOptions options;
  options.chip = "v5e";
  options.external_hbm = true;
  options.hbm_outstanding = 256;
  options.hbm_burst_bytes = 256;
  return options;
}

// A chip with its HBM. The host port never waits, so sc_main can be the host.
class Card : public sc_core::sc_module {
 public:
  Card(const sc_core::sc_module_name& name, double hbm_gb_s)
      : sc_module(name), hbm_("hbm", hbm_gb_s) {
    tpu_.hbm().bind(hbm_.socket);
    tpu_.reset.bind(reset_);
    tpu_.interrupt.bind(interrupt_);
    bus_.bind(tpu_.host_port);
  }

  void Launch(const tpuvp::Firmware& firmware, Matrix a, Matrix b) {
    if (!tpu_.Load(firmware)) throw std::runtime_error(tpu_.failure_message());
    Send(tlm::TLM_WRITE_COMMAND, firmware.arguments()[0], a.data());
    Send(tlm::TLM_WRITE_COMMAND, firmware.arguments()[1], b.data());
    uint64_t command = host::kStart;
    Send(tlm::TLM_WRITE_COMMAND, host::kControl, &command, sizeof command);
  }

  Matrix Result(const tpuvp::Firmware& firmware) {
    if (Register(host::kStatus) != host::kExited) {
      throw std::runtime_error(tpu_.failure_message() + tpu_.ExplainDeadlock());
    }
    Matrix c(kSide * kSide);
    Send(tlm::TLM_READ_COMMAND, firmware.results()[0], c.data());
    return c;
  }

  uint64_t Register(uint64_t address) {
    uint64_t word = 0;
    Send(tlm::TLM_READ_COMMAND, address, &word, sizeof word);
    return word;
  }

 private:
  void Send(tlm::tlm_command command, const tpuvp::FirmwareTensor& tensor, void* data) {
    Send(command, tensor.address, data, tensor.bytes);
  }

  void Send(tlm::tlm_command command, uint64_t address, void* data, uint64_t bytes) {
    tlm::tlm_generic_payload request;
    request.set_address(address);
    request.set_command(command);
    request.set_data_length(bytes);
    request.set_streaming_width(bytes);
    request.set_data_ptr(static_cast<unsigned char*>(data));
    sc_time no_delay;
    bus_->b_transport(request, no_delay);
    if (!request.is_response_ok()) throw std::runtime_error(request.get_response_string());
  }

  tpuvp::Device tpu_{"tpu", WithoutHbm()};
  Hbm hbm_;
  tlm_utils::simple_initiator_socket<Card> bus_{"bus"};
  sc_core::sc_signal<bool> reset_{"reset"};
  sc_core::sc_signal<bool> interrupt_{"interrupt"};
};

}  // namespace

int sc_main(int argc, char** argv) {
  // Small whole numbers, whose products and sums are exact in any of the chip's formats.
  Matrix a(kSide * kSide);
  Matrix b(a.size());
  Matrix product(a.size());
  for (int i = 0; i < kSide * kSide; ++i) {
    a[i] = static_cast<float>(i % 7 - 3);
    b[i] = static_cast<float>(i % 5 - 2);
  }
  for (int i = 0; i < kSide * kSide; ++i) {
    for (int k = 0; k < kSide; ++k) product[i] += a[i - i % kSide + k] * b[k * kSide + i % kSide];
  }

  const tpuvp::Firmware firmware(argc > 1 ? argv[1] : "product.elf");
  Card fast("fast", 800);
  Card slow("slow", 50);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);  // Sockets work once elaboration has ended.
  fast.Launch(firmware, a, b);
  slow.Launch(firmware, a, b);
  sc_core::sc_start();

  const bool right = fast.Result(firmware) == product && slow.Result(firmware) == product;
  const uint64_t fast_cycles = fast.Register(host::kCycles);
  const uint64_t slow_cycles = slow.Register(host::kCycles);
  std::cout << "The products are " << (right ? "right" : "wrong") << ". They took " << fast_cycles
            << " cycles at 800 GB/s and " << slow_cycles << " at 50 GB/s.\n";
  return right && slow_cycles > fast_cycles ? 0 : 1;
}
