#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/host/host_link.h"
#include "models/host/host_signal.h"
#include "models/kernel/messages.h"
#include "models/kernel/socket.h"
#include "models/memory/memory_link.h"

namespace tpuvp {

class ExternalMemory;
class HbmFlips;
class KnownBytes;
class MemoryPorts;
class MemorySystem;
class ScalarCore;

// What a host sees of a chip: its memories, its link, a launch, doorbells and a mailbox.
class HostPort : public Block {
 public:
  // Bind each of these to every core's sync unit, in order.
  Initiator<SyncRequest> to_cores{"to_cores", *this};
  Target<SyncRequest> from_cores{"from_cores", *this};

  HostPort(const sc_core::sc_module_name& name, const Place& place, const ChipConfig& config,
           MemorySystem& memories, TraceScope chip_scope);

  HostLink& link() { return link_; }

  // Call for each core, in order.
  void Attach(ScalarCore& core) { cores_.push_back(&core); }

  // Takes no time. Returns false if the range is not within one of the memories that the core sees.
  bool AccessMemory(int core, uint64_t address, uint8_t* data, uint64_t bytes, bool is_write);
  // Its end comes into the mailbox.
  void Transfer(const HostTransfer& transfer);
  // Sends a copy over the link. Give it all but its chip's end, which is this address of the
  // core's.
  void Copy(HostCopy copy, int core, uint64_t address);
  // The same for a copy that has its chip's end.
  void Copy(HostCopy copy);
  void Start(Cycle cycle);
  void RingDoorbell(Cycle cycle, int core, SemaphoreId semaphore, uint32_t count);
  std::deque<HostSignal>& mailbox() { return mailbox_; }
  // Called when a signal comes into the mailbox.
  std::function<void()> on_signal;
  // Called when the last core has exited.
  std::function<void()> on_exit;

 private:
  struct TensorMemory {
    uint64_t size_bytes = 0;
    KnownBytes* known = nullptr;
    std::unique_ptr<MemoryLink> link;
  };

  Cycle Step(Cycle now) override;
  void OnReset() override { mailbox_.clear(); }
  // Fills in all of the copy's end on the chip but what moves its bytes.
  void SetChipEnd(HostCopy& copy, int core, uint64_t address) const;
  void MoveBurst(int core, uint64_t address, std::vector<uint8_t>& burst, bool is_write);
  void EndTransfer(const HostTransfer& transfer, Cycle arrival);
  void Post(const HostSignal& signal);

  std::vector<ScalarCore*> cores_;
  const MemoryPorts& ports_;
  ExternalMemory* const pipelined_hbm_;  // May be null.
  HbmFlips* const flips_;
  // HBM, CMEM and then each core's VMEM.
  std::vector<TensorMemory> memories_;
  int running_cores_ = 0;
  uint64_t doorbells_ = 0;
  std::deque<HostSignal> mailbox_;
  HostLink link_;
  Initiator<HostCopy> to_link_{"to_link", *this};
};

}  // namespace tpuvp
