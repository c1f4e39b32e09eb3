#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "models/kernel/activity.h"
#include "models/kernel/memory_port.h"
#include "models/kernel/messages.h"
#include "models/kernel/socket.h"
#include "models/scalar/csr_values.h"
#include "models/scalar/entry_pool.h"
#include "models/scalar/hart.h"

namespace tpuvp {

class ScalarCore;

// What the scalar cores of a run share.
struct ScalarSetup {
  ScalarImage* image = nullptr;
  Cycle quantum_cycles = 100000;
  // No instruction executes in this cycle or later.
  Cycle max_cycles = kNever;
  DebugControl* debug = nullptr;
  // Called in the cycle of the write. Cores that write in one cycle call in no fixed order.
  std::function<void(const ScalarCore&, int descriptor, std::string text)> on_write;
};

// Executes firmware and feeds the queues. It runs ahead of the kernel's time as far as nothing can
// tell: entries carry their issue cycle, and it falls back in step for whatever others can see.
class ScalarCore : public Block {
 public:
  Initiator<Issue, Credit> commands{"commands", *this};
  Initiator<SyncRequest, Grant> semaphores{"semaphores", *this};
  MemoryPort memory_port;

  // `chip` and `setup` must outlive the core.
  ScalarCore(const sc_core::sc_module_name& name, const Place& place, const ChipConfig& chip,
             const TorusPosition& torus, const ScalarSetup& setup, TraceScope core_scope);

  // Binds `commands` to the unit that has these queues.
  void Connect(Target<Issue, Credit>& unit, QueueId first_queue, int queue_count);

  // The first instruction executes core.launch_ns after this cycle. The core must not be running.
  void Launch(Cycle cycle);
  // Called when the core has exited and its queues have emptied.
  std::function<void()> on_exit;
  // Called before each access to a page that copies use.
  std::function<void(const DataAccess&)> on_shared_access;

  bool running() const { return state_ != State::kOff; }
  std::optional<Cycle> exit_cycle() const { return exit_cycle_; }
  int64_t exit_status() const { return exit_status_; }
  Hart& hart() { return hart_; }
  const Hart& hart() const { return hart_; }
  QueueCounters Counters(Cycle end) const;
  // Without what the core has done ahead of a run that ends early.
  Trail::Point CountsAt(Cycle end) const;

  // What holds the core, if anything does.
  const Entry* blocking_wait() const { return state_ == State::kWaiting ? &own_entry_ : nullptr; }
  std::optional<QueueId> full_queue() const;
  bool draining() const { return state_ == State::kDraining; }

 private:
  enum class State : uint8_t { kOff, kLaunching, kRunning, kQueueFull, kWaiting, kDraining };
  static constexpr int8_t kNoUnit = -1;

  Cycle Step(Cycle now) override;
  void OnReset() override;
  // These return false if the core has to sleep, until `sleep_until_` or a message.
  bool Resume(Cycle now);
  bool ExecuteNext(Cycle now);
  bool Execute(const Op& op, Cycle now);
  bool ExecuteCsr(const Op& op, Cycle now);
  bool ExecuteEcall(Cycle now);
  bool CatchUp(Cycle now);
  bool MayAccess(const DataAccess& access, const char* what, Cycle now);
  bool StopsForDebugger(const Op& op);
  void Stall(State state);
  void EndStall(StallReason reason, Cycle now);
  void FinishExit(Cycle now);
  void NoteCounts(Cycle cycle) {
    hart_.trail.Note({cycle, hart_.instructions, counters_.waits, counters_.signals});
  }

  // In scalar_issue.cc.
  bool ExecuteTpu(const Op& op, Cycle now);
  QueueId CheckedQueue(uint64_t operand, EntryKind kind) const;
  Entry SyncEntry(const Op& op, EntryKind kind) const;
  Command* ReadCommand(uint64_t address, EntryKind kind, Cycle now);
  std::shared_ptr<const VectorProgramWords> ReadVectorProgram(uint64_t address, Cycle now);
  void GuardCopy(Command& copy);
  void Stamp(Entry& entry, EntryKind kind, QueueId queue);
  void SyncOnOwnQueue(const Entry& entry);
  void TakeCredits(Cycle now);

  const ChipConfig& chip_;
  TorusPosition torus_;
  const ScalarSetup& setup_;
  Hart hart_;
  State state_ = State::kOff;
  Cycle launch_cycle_ = 0;
  Cycle sleep_until_ = kNever;
  // The cycle in which the core last let every other block go first.
  Cycle yielded_cycle_ = kNever;
  bool watched_ = false;  // By a probe, an observer or a debugger, at every instruction.
  uint64_t region_ = 0;
  SelfTestVerdict verdict_;
  int self_tests_in_flight_ = 0;
  std::optional<Cycle> exit_cycle_;
  int64_t exit_status_ = 0;
  // The value of hart_.instructions at the last debug stop.
  std::optional<uint64_t> stopped_at_;

  std::array<int8_t, kQueueIdLimit> unit_of_queue_;
  int8_t units_ = 0;
  std::array<uint16_t, kQueueIdLimit> depths_{};
  QueueId full_queue_ = 0;
  int entries_in_flight_ = 0;
  // Those that read or write scalar memory.
  int copies_in_flight_ = 0;
  uint64_t sequence_ = 0;
  Entry own_entry_;
  EntryPool<Entry> sync_pool_;
  EntryPool<Command> command_pool_;

  ActivityMeter meter_;
  QueueCounters counters_;
  NumberProbe pc_probe_;
  NumberProbe region_probe_;
};

}  // namespace tpuvp
