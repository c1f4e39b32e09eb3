#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "models/common/memory_port.h"
#include "models/memory/memory_link.h"
#include "platform/system/core.h"

namespace tpuvp {

// What a host sees of a chip: its memories, the registers of host_registers.h and an interrupt.
class HostPort : public Block {
 public:
  MemoryPort port;
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  // Bind each of these to every core's sync unit, in order.
  Initiator<SyncRequest> to_cores{"to_cores", *this};
  Target<SyncRequest> from_cores{"from_cores", *this};

  HostPort(const sc_core::sc_module_name& name, const Place& place, const ChipConfig& config,
           MemorySystem& memories, const std::vector<std::unique_ptr<Core>>& cores);

  // The same as the port offers, for a host that is not a SystemC model.
  bool AccessMemory(int core, uint64_t address, uint8_t* data, uint64_t bytes, bool is_write);
  void Start(Cycle cycle);
  void RingDoorbell(Cycle cycle, int core, SemaphoreId semaphore, uint32_t count);
  std::deque<HostSignal>& mailbox() { return mailbox_; }
  // Called when a signal comes into the mailbox.
  std::function<void()> on_signal;

 private:
  struct TensorMemory {
    uint64_t size_bytes = 0;
    std::unique_ptr<MemoryLink> link;
  };

  Cycle Step(Cycle now) override;
  bool Serve(const PortAccess& access);
  bool WriteRegister(uint64_t address, uint64_t value, Cycle cycle);
  bool ReadRegister(uint64_t address, bool is_debug, uint64_t& value);
  void Reset();
  void UpdateInterrupt() { WakeAt(now() + 1); }

  const std::vector<std::unique_ptr<Core>>& cores_;
  // HBM, CMEM and then each core's VMEM.
  std::vector<TensorMemory> memories_;
  int running_cores_ = 0;
  bool exited_ = false;
  uint64_t doorbells_ = 0;
  std::deque<HostSignal> mailbox_;
};

}  // namespace tpuvp
