#include "models/host/host_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/kernel/failure.h"
#include "models/memory/heap_payload.h"

namespace tpuvp {

void HostMemory::Move(MemoryAccess access, uint64_t address, uint8_t* data, uint64_t bytes) {
  if (!is_external()) {
    if (access == MemoryAccess::kRead) return storage_.Read(address, data, bytes);
    if (keeps_values_) std::copy_n(data, bytes, storage_.At(address, bytes));
    return;
  }
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t part =
        std::min(bytes - done, kHostBurstBytes - (address + done) % kHostBurstBytes);
    Transport(access, address + done, data + done, part);
    done += part;
  }
}

void HostMemory::Transport(MemoryAccess access, uint64_t address, uint8_t* data, uint64_t bytes) {
  if (external_->size() == 0) throw Fault("the socket host_memory is not bound");
  const HeapPayload::Hold payload = HeapPayload::Make(access, address, bytes);
  if (access == MemoryAccess::kWrite) std::copy_n(data, bytes, payload->get_data_ptr());
  sc_core::sc_time delay;
  (*external_)->b_transport(*payload, delay);
  if (access == MemoryAccess::kRead) std::copy_n(payload->get_data_ptr(), bytes, data);
  if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
  if (payload->is_response_ok()) return;
  throw Fault(fmt::format("the host's memory answered {} at {:#x}", payload->get_response_string(),
                          address));
}

}  // namespace tpuvp
