#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "models/arch/chip/tables/dma.h"
#include "models/dma/copy_mover.h"
#include "models/dma/copy_timing.h"
#include "models/dma/copy_tracer.h"
#include "models/dma/host_copy.h"
#include "models/dma/live_copies.h"
#include "models/ici/messages.h"
#include "models/kernel/pool.h"
#include "models/kernel/queue_unit.h"
#include "models/memory/bandwidth_arbiter.h"
#include "models/memory/memory_link.h"
#include "models/memory/memory_system.h"

namespace tpuvp {

struct Occasion;

// The DMA queues of one core. docs/internals/timing.md gives their timing.
class DmaEngine final : public QueueUnit {
 public:
  MemoryLink scalar_memory{"scalar_memory"};
  // A chip without neighbours can leave these unbound.
  Initiator<ToRouter> to_router{"to_router", *this};
  Target<ToDmaEngine> from_router{"from_router", *this};
  Initiator<HostCopy> to_host_link{"to_host_link", *this};

  // Binds itself to the memories.
  DmaEngine(const sc_core::sc_module_name& name, const Place& place, const DmaConfig& config,
            MemorySystem& memories, TraceScope core_scope);

  // What moves values in a timing-only run.
  LiveCopies& live() { return live_; }
  // Whether bytes from another chip have yet to be written.
  bool is_receiving() const { return incoming_granules_ > 0; }

 private:
  // The granules of remote copies have two streams, after those of the queues.
  enum Stream : StreamId { kOutgoing = kMaxDmaQueues, kIncoming };

  Cycle Start(Command& command, Cycle now) override;
  void End(Command& command, Cycle now) override;
  Cycle Advance(Cycle now) override;
  bool HasRoom(QueueId queue) const override;
  void OnReset() override;
  void ListMemory(WorkingSet& set) const override;

  void StartCopy(Command& command, Cycle now);
  CopyPlan CheckedPlan(const DmaDescriptor& descriptor) const;
  bool IsRemote(Peer peer) const;
  int CoreOf(Peer peer) const;
  void Request(int stream, const PortDemands& demands, Cycle latency_cycles, void* token,
               TracedAccesses traced, Cycle now);
  // `timed` is without the ends that keep their own time.
  void StartLocal(Command& command, const CopyPlan& whole, const CopyPlan& timed, int core,
                  Cycle now);
  void FinishLocal(Command& command, Cycle now);
  void MoveExternally(Command& command, Cycle delay_cycles, std::function<void(Cycle)> then);
  void MoveLocal(const Command& command, const DmaDescriptor& descriptor);
  // Before the range is moved, on a chip whose HBM has flips.
  void MeetFlips(const DmaDescriptor& descriptor, const CopyPlan& plan, StreamRange range,
                 const EntryId& origin, const Occasion& occasion);

  // In indexed_commands.cc.
  void StartIndexed(Command& command, Cycle now);
  void MoveIndexed(const Command& command);
  void MoveIndexedExternally(const Command& command);

  // In host_copies.cc.
  void StartHostCopy(Command& command, const HostCopyPlan& plan, Cycle now);
  void FollowHostCopy(const Command& command, const HostCopyPlan& plan);

  // In remote_copies.cc.
  void Offer(Command& command, const CopyPlan& plan, Cycle now);
  Endpoints EndsTo(Peer peer) const;
  Command& BeingSent(uint64_t copy_id) const;
  void Handle(const ReadRequest& request, Cycle now);
  void Handle(const CopySent& sent, Cycle now);
  void Handle(Granule& granule, Cycle now);
  // The end of the copy that is on this chip.
  CopyPlan PlanOn(Stream stream, const DmaDescriptor& descriptor) const;
  void Pass(Stream stream, Granule granule, const CopyPlan& plan, Cycle now);
  void FinishPassing(Stream stream, Cycle now);
  void MoveBytes(Stream stream, Granule& granule);
  void Deliver(Stream stream, Granule& granule, Cycle now);
  Pool<Granule>::List& PassingOn(Stream stream) { return passing_lists_[stream - kOutgoing]; }

  const MemorySizes& sizes_;
  HbmFlips* const flips_;
  CopyTiming timing_;
  CopyMover mover_;
  LiveCopies live_;
  BandwidthArbiter::Client bandwidth_{"bandwidth", *this};
  uint8_t client_;
  int64_t max_in_flight_;
  Cycle start_cycles_;
  std::unique_ptr<CopyTracer> tracer_;  // Null without a waveform.
  std::array<int64_t, kMaxDmaQueues> in_flight_{};

  // A copy takes its ports and a pipelined HBM side by side. How many of the two are unfinished.
  std::map<const Command*, int> pipelined_parts_;
  int incoming_granules_ = 0;
  // Copies to other chips, until their last byte has left.
  Pool<Command*> sending_;
  // Granules that are being read or written.
  Pool<Granule> passing_;
  std::array<Pool<Granule>::List, 2> passing_lists_;
  // The bytes so far of copies that have partly arrived, by sender and copy id.
  std::map<std::pair<Peer, uint64_t>, uint64_t> arrived_bytes_;
};

}  // namespace tpuvp
