#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/kernel/block.h"
#include "models/kernel/pool.h"
#include "models/kernel/socket.h"
#include "models/memory/bandwidth_shares.h"
#include "models/memory/memory_sockets.h"
#include "traces/probe.h"

namespace tpuvp {

// A chip's streams. Each core has a block of them, each memory has one for its sockets, and the
// host link has one each way.
using StreamId = uint8_t;
inline constexpr StreamId kStreamsOfACore = kMaxDmaQueues + 2;
inline constexpr StreamId kFirstMemoryStream = 2 * kStreamsOfACore;
inline constexpr StreamId kFirstHostStream = kFirstMemoryStream + 2 * std::size(kMemoryWindows);

// Asks for time on some ports. It carries no bytes.
struct Transfer {
  PortDemands demands;
  // From its last cycle on the ports to the arrival of the answer. At least 1.
  Cycle latency_cycles = 1;
  void* token = nullptr;  // Comes back in the answer.
  StreamId stream = 0;
  uint8_t client = 0;  // From Attach.
  uint16_t order = 0;  // Among those that reach a stream in one cycle.
  TracedAccesses traced;

  uint64_t sender() const { return uint64_t{stream} << 16 | order; }
};

struct TransferDone {
  void* token = nullptr;
  StreamId stream = 0;

  uint64_t sender() const { return stream; }
};

// Shares out the ports of a chip's memories. A stream's transfers take their turns first come first
// served, and the streams share as BandwidthShares says. It runs only when a transfer comes or
// ends.
class BandwidthArbiter : public Block {
 public:
  using Client = Initiator<Transfer, TransferDone>;

  BandwidthArbiter(const sc_core::sc_module_name& name, const Place& place, TraceScope chip_scope);

  // Binds the socket. Returns the `client` of its transfers.
  uint8_t Attach(Client& client);

  // The time that finished transfers have held HBM for, at its sustained rate.
  double hbm_busy_cycles() const { return hbm_busy_cycles_; }
  // Null without a waveform.
  MemorySockets* sockets() const { return sockets_.get(); }

 private:
  using Stream = Pool<Transfer>::List;
  struct PortProbe {
    PortId port;
    NumberProbe busy_percent;
  };

  Cycle Step(Cycle now) override;
  void OnReset() override;
  void OnBeginJob(Cycle origin) override;
  void ListMemory(WorkingSet& set) const override;
  void Accept(Transfer transfer, Cycle now);
  void Begin(const Transfer& transfer, Cycle now);
  void Finish(Stream& stream, Cycle now);

  Target<Transfer, TransferDone> transfers_{"transfers", *this};
  uint8_t client_count_ = 0;
  Pool<Transfer> queued_;
  std::vector<Stream> streams_;  // As far as the highest one in use.
  BandwidthShares shares_;
  std::vector<uint64_t> ended_;
  double hbm_busy_cycles_ = 0;
  std::vector<PortProbe> probes_;
  std::unique_ptr<MemorySockets> sockets_;
};

}  // namespace tpuvp
