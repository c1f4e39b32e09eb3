#pragma once

#include <array>
#include <list>
#include <memory>
#include <string>

#include "models/dma/host_copy.h"
#include "models/host/host_memory.h"
#include "models/host/host_wire.h"
#include "models/host/link_probes.h"
#include "models/memory/bandwidth_arbiter.h"

namespace tpuvp {

class MemorySystem;

// A chip's link to its host. Each direction takes copies in turn, a burst at a time, at the pace of
// the slowest of the wire, the host's memory and its share of the chip's memory.
class HostLink final : public Block {
 public:
  Target<HostCopy> copies{"copies", *this};

  // `config` must outlive the link.
  HostLink(const sc_core::sc_module_name& name, const Place& place, const HostLinkConfig& config,
           MemorySystem& memories, TraceScope chip_scope);

  HostMemory& memory() { return memory_; }

 private:
  struct Channel {
    HostWire wire;
    StreamId stream;
    std::unique_ptr<LinkProbes> probes;  // Null without a waveform, and until the first copy.
    // The first is under way. A thread may hold it past a reset.
    std::list<std::shared_ptr<const HostCopy>> copies;
    bool has_begun = false;
    int64_t sent_bytes = 0;
    // Bursts that have yet to get their time on the chip's memory.
    int claims = 0;
    bool is_moving = false;
    std::string error;
  };

  Cycle Step(Cycle now) override;
  void OnReset() override;
  void OnBeginJob(Cycle origin) override;
  void Accept(HostCopy copy, Cycle now);
  Cycle Advance(Channel& channel, Cycle now);
  void SendBurst(Channel& channel, Cycle now);
  static void EndCopy(Channel& channel);
  // Returns the cause of a failure, or an empty text.
  std::string Move(const HostCopy& copy, StreamRange range, uint64_t epoch);

  const HostLinkConfig& config_;
  const TraceScope scope_;
  MemorySockets* const traced_memories_;
  const bool hbm_is_external_;
  HostMemory memory_;
  BandwidthArbiter::Client bandwidth_{"bandwidth", *this};
  const uint8_t client_;
  // To the chip, and to the host.
  std::array<Channel, 2> channels_;
  uint64_t epoch_ = 0;  // Counts resets.
};

}  // namespace tpuvp
