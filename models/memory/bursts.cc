#include "models/memory/bursts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>

#include "models/kernel/failure.h"
#include "models/memory/external_memory.h"

namespace tpuvp {

struct Bursts::State {
  explicit State(ExternalMemory& memory) : memory(memory), resets(memory.resets_) {}

  ExternalMemory& memory;
  const uint64_t resets;
  // The addresses of those that are not answered yet.
  ByAccess<std::multiset<uint64_t>> open;
  std::string error;
  sc_core::sc_event answered;

  size_t open_count() const { return open.read.size() + open.write.size(); }
};

void Bursts::Post(ExternalMemory& memory, MemoryAccess access, uint64_t offset, uint8_t* data,
                  uint64_t bytes) {
  if (!state_) state_ = std::make_shared<State>(memory);
  const uint64_t burst_bytes = memory.options_.burst_bytes;
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t part = std::min(bytes - done, burst_bytes - (offset + done) % burst_bytes);
    PostWithinABurst(access, offset + done, data + done, part);
    done += part;
  }
}

void Bursts::PostWithinABurst(MemoryAccess access, uint64_t offset, uint8_t* data, uint32_t bytes) {
  const ExternalHbm& options = state_->memory.options_;
  const uint32_t first = offset % options.burst_bytes;
  const uint64_t address = offset - first;
  // A memory may reorder what it holds, so a write waits for an earlier one to the same burst.
  while (state_->open_count() >= options.outstanding || state_->open.write.count(address) != 0) {
    AwaitResponse();
  }
  HeapPayload::Hold payload = HeapPayload::Make(access, address, options.burst_bytes);
  if (access == MemoryAccess::kWrite) {
    std::copy_n(data, bytes, payload->get_data_ptr() + first);
    if (bytes < options.burst_bytes) payload->EnableOnly(first, bytes);
  }
  state_->open[access].insert(address);
  const auto take = [=, weak = std::weak_ptr(state_)](const tlm::tlm_generic_payload& response) {
    const std::shared_ptr<State> state = weak.lock();
    if (!state) return;
    state->open[access].erase(state->open[access].find(address));
    state->answered.notify();
    if (response.is_response_ok()) {
      if (access == MemoryAccess::kRead) std::copy_n(response.get_data_ptr() + first, bytes, data);
    } else if (state->error.empty()) {
      state->error = fmt::format("the memory behind hbm answered {} at offset {:#x}",
                                 response.get_response_string(), address);
    }
  };
  state_->memory.socket.Send(std::move(payload), take);
}

void Bursts::Drain() {
  while (state_ && state_->open_count() > 0) AwaitResponse();
}

void Bursts::AwaitResponse() {
  sc_core::wait(state_->answered | state_->memory.abandoned_);
  if (state_->resets != state_->memory.resets_) throw Fault("the copy was abandoned");
  if (!state_->error.empty()) throw Fault(state_->error);
}

}  // namespace tpuvp
