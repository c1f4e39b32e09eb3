#include "models/memory/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <list>

namespace tpuvp {
namespace {

using Payload = tlm::tlm_generic_payload;
using sc_core::sc_time;

MemoryAccess AccessOf(const Payload& payload) {
  return payload.is_write() ? MemoryAccess::kWrite : MemoryAccess::kRead;
}

tlm::tlm_response_status StatusOf(const Payload& payload, uint64_t size_bytes) {
  const uint64_t span = std::min(payload.get_streaming_width(), payload.get_data_length());
  if (payload.get_address() >= size_bytes || span > size_bytes - payload.get_address()) {
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return tlm::TLM_OK_RESPONSE;
  if (span == 0) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (payload.get_byte_enable_ptr() != nullptr && payload.get_byte_enable_length() == 0) {
    return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  }
  return tlm::TLM_OK_RESPONSE;
}

}  // namespace

struct Memory::Request {
  Payload* payload = nullptr;
  Socket* socket = nullptr;
  sc_core::sc_event* blocked_caller = nullptr;  // Null for nb_transport.
};

// One initiator's connection, with the state of its non-blocking transactions.
class Memory::Socket final : public tlm::tlm_fw_transport_if<> {
 public:
  Socket(Memory& memory, uint16_t index)
      : socket(fmt::format("{}_socket{}", memory.basename(), index).c_str()),
        index(index),
        memory_(memory) {
    socket.bind(*this);
  }

  void b_transport(Payload& payload, sc_time& delay) override {
    sc_core::sc_event answered;
    Request request{&payload, this, &answered};
    memory_.Serve(request, delay);
    sc_core::wait(answered);
    delay = sc_core::SC_ZERO_TIME;
  }

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_time& delay) override {
    if (phase == tlm::BEGIN_REQ) {
      payload.acquire();
      memory_.Serve(unanswered_.emplace_back(Request{&payload, this}), delay);
      phase = tlm::END_REQ;
      return tlm::TLM_UPDATED;
    }
    if (phase != tlm::END_RESP) return tlm::TLM_ACCEPTED;
    EndResponse(delay);
    if (!answered_.empty()) memory_.WakeAt(next_response_cycle_);
    return tlm::TLM_COMPLETED;
  }

  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override {
    return memory_.GrantDmi(payload, dmi);
  }
  unsigned transport_dbg(Payload& payload) override { return memory_.Debug(payload); }

  void Answer(const Request& request) {
    if (request.blocked_caller != nullptr) return request.blocked_caller->notify();
    const auto place = std::find_if(unanswered_.begin(), unanswered_.end(),
                                    [&](const Request& other) { return &other == &request; });
    answered_.splice(answered_.end(), unanswered_, place);
  }

  // Sends the responses that the exclusion rule allows. Returns when the next can go.
  Cycle Respond(Cycle now) {
    while (!answered_.empty() && next_response_cycle_ <= now) {
      next_response_cycle_ = kNever;
      tlm::tlm_phase phase = tlm::BEGIN_RESP;
      sc_time delay;
      if (socket->nb_transport_bw(*answered_.front().payload, phase, delay) != tlm::TLM_ACCEPTED) {
        EndResponse(delay);
      }
    }
    return answered_.empty() ? kNever : next_response_cycle_;
  }

  tlm::tlm_target_socket<> socket;
  const uint16_t index;

 private:
  void EndResponse(const sc_time& delay) {
    next_response_cycle_ = CycleAfter(memory_, delay) + 1;
    answered_.front().payload->release();
    answered_.pop_front();
  }

  Memory& memory_;
  std::list<Request> unanswered_;
  std::list<Request> answered_;
  // kNever from a BEGIN_RESP to its END_RESP.
  Cycle next_response_cycle_ = 0;
};

Memory::Memory(const sc_core::sc_module_name& name, const Place& place, MemorySpace space,
               const MemoryPorts& ports, BandwidthArbiter& arbiter)
    : Block(name, place),
      space_(space),
      timing_(ports.TimingOf(space)),
      storage_(ports.SizeOf(space), [this] { InvalidateDmi(); }),
      client_(arbiter.Attach(bandwidth_)) {}

Memory::~Memory() = default;

tlm::tlm_target_socket<>& Memory::AddSocket() {
  return sockets_.emplace_back(std::make_unique<Socket>(*this, sockets_.size()))->socket;
}

Cycle Memory::Step(Cycle now) {
  while (bandwidth_.inbox().HasDue(now)) {
    const Request& request = *static_cast<Request*>(bandwidth_.inbox().Pop().token);
    request.socket->Answer(request);
  }
  Cycle next = kNever;
  for (const auto& socket : sockets_) next = std::min(next, socket->Respond(now));
  return next;
}

void Memory::Serve(Request& request, const sc_time& delay) {
  const MemoryAccess access = AccessOf(*request.payload);
  Transfer transfer;
  transfer.demands.Add(MemoryPorts::PortOf(space_, place().core, access),
                       timing_.BusyCycles(access, Execute(*request.payload)));
  transfer.latency_cycles = std::max<int64_t>(timing_.latency_cycles(access), 1);
  transfer.token = &request;
  transfer.stream = kFirstMemoryStream + 2 * static_cast<int>(space_) + place().core;
  transfer.client = client_;
  transfer.order = request.socket->index;
  bandwidth_.Send(transfer, CycleAfter(*this, delay) + 1);
}

StridedBytes Memory::Execute(Payload& payload) {
  payload.set_response_status(StatusOf(payload, storage_.size_bytes()));
  if (!payload.is_response_ok() || payload.get_command() == tlm::TLM_IGNORE_COMMAND) return {};
  payload.set_dmi_allowed(!run().timing_only);

  const uint64_t length = payload.get_data_length();
  const uint64_t width = std::min<uint64_t>(payload.get_streaming_width(), length);
  const uint8_t* const enables = payload.get_byte_enable_ptr();
  const uint64_t step = enables != nullptr ? 1 : width;
  for (uint64_t done = 0; done < length; done += step) {
    if (enables != nullptr && enables[done % payload.get_byte_enable_length()] == 0) continue;
    Move(AccessOf(payload), payload.get_address() + done % width, payload.get_data_ptr() + done,
         std::min(step, length - done));
  }
  StridedBytes beats{static_cast<int64_t>(payload.get_address()), static_cast<int64_t>(width), 1};
  beats.count[0] = static_cast<int64_t>((length + width - 1) / width);
  return beats.Joined();
}

void Memory::Move(MemoryAccess access, uint64_t offset, uint8_t* data, uint64_t bytes) {
  if (access == MemoryAccess::kWrite) {
    if (!run().timing_only) std::memcpy(storage_.At(offset, bytes), data, bytes);
  } else {
    storage_.Read(offset, data, bytes);
  }
}

void Memory::InvalidateDmi() {
  for (const auto& each : sockets_) each->socket->invalidate_direct_mem_ptr(0, ~uint64_t{0});
}

bool Memory::GrantDmi(const Payload& request, tlm::tlm_dmi& dmi) {
  const uint64_t address = request.get_address();
  const bool inside = address < storage_.size_bytes();
  dmi.allow_read_write();
  dmi.set_start_address(inside ? 0 : storage_.size_bytes());
  dmi.set_end_address(inside ? storage_.size_bytes() - 1 : ~uint64_t{0});
  if (!inside || run().timing_only) return false;
  const DmiSpan* const span = request.get_extension<DmiSpan>();
  const SparseStorage::Extent extent =
      span != nullptr
          ? storage_.Cover(address, std::min(span->bytes, storage_.size_bytes() - address))
          : storage_.Cover(0, storage_.size_bytes());
  dmi.set_start_address(extent.first);
  dmi.set_end_address(extent.end - 1);
  dmi.set_dmi_ptr(extent.data);
  const auto latency = [this](MemoryAccess access) {
    return sc_time::from_value(clock().period_ticks() * timing_.latency_cycles(access));
  };
  dmi.set_read_latency(latency(MemoryAccess::kRead));
  dmi.set_write_latency(latency(MemoryAccess::kWrite));
  return true;
}

unsigned Memory::Debug(Payload& payload) {
  const uint64_t address = payload.get_address();
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND || address >= storage_.size_bytes())
    return 0;
  const auto bytes = static_cast<unsigned>(
      std::min<uint64_t>(payload.get_data_length(), storage_.size_bytes() - address));
  if (bytes != 0) Move(AccessOf(payload), address, payload.get_data_ptr(), bytes);
  return bytes;
}

}  // namespace tpuvp
