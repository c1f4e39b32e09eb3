#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "models/arch/chip/tables/core.h"
#include "models/kernel/messages.h"
#include "models/kernel/socket.h"
#include "traces/probe.h"

namespace tpuvp {

// A core's semaphores. In each cycle it adds that cycle's signals, then grants the waits whose
// count is there, then answers the scalar core. It passes on signals that are for another core or
// the host.
class SyncUnit : public Block {
 public:
  // Bind `outgoing` in this order. A chip with one core has no other.
  enum Route { kToHost, kToOtherChips, kToOtherCore };

  Target<SyncRequest, Grant> queues{"queues", *this};
  Target<SyncRequest> incoming{"incoming", *this};
  Initiator<SyncRequest> outgoing{"outgoing", *this};

  // `config` must outlive the unit.
  SyncUnit(const sc_core::sc_module_name& name, const Place& place, const CoreConfig& config,
           TraceScope core_scope);

  // Binds `queues` to the block that has these queues.
  void Connect(Initiator<SyncRequest, Grant>& block, QueueId first_queue, int queue_count);

  uint64_t ValueOf(SemaphoreId semaphore) const;
  // Those that are not zero.
  std::map<SemaphoreId, uint64_t> Values() const;
  // For signals that are not simulated. No wait may be held by the semaphore.
  void Raise(SemaphoreId semaphore, uint64_t count) {
    Set(semaphore, ValueOf(semaphore) + count, now());
  }
  // Of the watched ones.
  const std::map<SemaphoreId, uint32_t>& levels() const { return levels_; }

 private:
  struct Semaphore {
    uint64_t value : 56;
    uint64_t last_signaller : 8;  // A StallReason.
  };

  Cycle Step(Cycle now) override;
  void OnReset() override;
  void ListMemory(WorkingSet& set) const override;
  void Take(const SyncRequest& request, Cycle now);
  void Forward(const SyncRequest& signal, Cycle now);
  void Add(const SyncRequest& signal, Cycle now);
  bool TryGrant(const SyncRequest& wait, Cycle now);
  void Answer(const SyncRequest& question, Cycle now);
  void Withdraw(Cycle now);
  void ReportLevels(Cycle now);
  void TellCore(Grant::Kind kind, uint32_t value, StallReason reason, Cycle now);
  void Set(SemaphoreId semaphore, uint64_t value, Cycle now);
  StallReason SignallerOf(const SyncRequest& signal) const;

  const CoreConfig& config_;
  // As far as the highest one in use.
  std::vector<Semaphore> semaphores_;
  std::vector<SyncRequest> waits_;
  // The scalar core has at most one under way.
  std::optional<SyncRequest> question_;
  std::map<SemaphoreId, uint32_t> levels_;
  SemaphoreId reported_ = kNoSemaphore;
  std::array<uint8_t, kQueueIdLimit> block_of_queue_{};
  uint8_t blocks_ = 0;
  TraceScope scope_;
  std::vector<NumberProbe> probes_;
};

}  // namespace tpuvp
