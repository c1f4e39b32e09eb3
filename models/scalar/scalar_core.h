#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/kernel/activity.h"
#include "models/kernel/memory_port.h"
#include "models/kernel/messages.h"
#include "models/kernel/socket.h"
#include "models/scalar/csr_values.h"
#include "models/scalar/debug_control.h"
#include "models/scalar/entry_pool.h"
#include "models/scalar/hart.h"
#include "models/scalar/machine/clint.h"
#include "models/scalar/machine/host_calls.h"
#include "models/scalar/machine/performance_counters.h"
#include "models/scalar/machine/trap_state.h"
#include "models/scalar/scalar_probes.h"

namespace tpuvp {

class FastCore;
class ScalarCore;
struct Shortcuts;

// What the scalar cores of a run share.
struct ScalarSetup {
  ScalarImage* image = nullptr;
  Cycle quantum_cycles = 100000;
  // No instruction executes in this cycle or later.
  Cycle max_cycles = kNever;
  DebugControl* debug = nullptr;
  // Called in the cycle of the write. Cores that write in one cycle call in no fixed order.
  std::function<void(const ScalarCore&, int descriptor, std::string text)> on_write;
  // By mhartid, in place of `image`. Empty if all cores have that.
  std::vector<ScalarImage*> image_of_core;
  Shortcuts* shortcuts = nullptr;  // Of a --fast run.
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
  ~ScalarCore() override;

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
  // Null unless the run takes shortcuts.
  FastCore* fast() const { return fast_.get(); }
  QueueCounters Counters(Cycle end) const;
  // Without what the core has done ahead of a run that ends early.
  Trail::Point CountsAt(Cycle end) const;

  // As an instruction would, but in no time. Nothing, or false, if the CSR cannot be.
  std::optional<uint64_t> ReadCsr(uint32_t number) const;
  bool WriteCsr(uint32_t number, uint64_t value);

  // What holds the core, if anything does.
  const Entry* blocking_wait() const { return state_ == State::kWaiting ? &own_entry_ : nullptr; }
  std::optional<QueueId> full_queue() const;
  bool draining() const { return state_ == State::kDraining; }
  bool asleep() const { return state_ == State::kAsleep; }

 private:
  friend class FastCore;
  class Call;
  enum class State : uint8_t {
    kOff,
    kLaunching,
    kRunning,
    kQueueFull,
    kWaiting,
    kAsking,
    kAsleep,
    kDraining
  };
  static constexpr int8_t kNoUnit = -1;

  Cycle Step(Cycle now) override;
  void OnReset() override;
  void OnBeginJob(Cycle origin) override;
  void ListMemory(WorkingSet& set) const override;
  Cycle RunToHorizon(Cycle now);
  // These return false if the core has to sleep, until `sleep_until_` or a message.
  bool Resume(Cycle now);
  bool ResumeFromWait(Cycle now);
  bool Proceed(Cycle now, Cycle horizon);
  bool ExecuteNext(Cycle now);
  bool Execute(const Op& op, Cycle now);
  bool ExecuteAccess(const Op& op, const DataAccess& access, Cycle now);
  bool CatchUp(Cycle now);
  bool MayFetch(Cycle now);
  bool MayAccess(const DataAccess& access, const char* what, Cycle now);
  void AccessClint(const Op& op, const DataAccess& access);
  void MoveStackPastLimit(const Op& op);
  void RequireFloats() const;
  std::string OutOfRangeText(const DataAccess& access, const char* what) const;
  void FailAtPc(FailureKind kind, const char* text);
  bool StopsForDebugger(const Op& op);
  void Stall(State state);
  void EndStall(StallReason reason, Cycle now);
  void FinishExit(Cycle now);
  void NoteCounts(Cycle cycle) {
    hart_.trail.Note({cycle, hart_.instructions, counters_.waits, counters_.signals});
  }

  // In scalar_traps.cc. Sets of interrupts are bits of mip.
  uint64_t PendingAt(Cycle cycle) const;
  StallReason SourceOf(uint64_t interrupts) const;
  bool ProceedInterruptibly(Cycle now, Cycle horizon);
  void SettleSpeculation(Cycle now);
  uint64_t AwaitInterrupts(uint64_t interrupts, Cycle now);
  uint64_t AwaitTrap(Cycle now);
  void EnterInterrupt(Interrupt interrupt);
  void EnterException(ExceptionCause cause, uint64_t address, const char* text);
  void EnterHandler(uint64_t mcause, uint64_t mtval);
  void JumpTo(uint64_t target);
  void ClearFault();
  void FailForUnclearedFault();

  // In scalar_csrs.cc.
  bool ExecuteCsr(const Op& op, Cycle now);
  CoreProgress progress() const;

  // In scalar_calls.cc.
  bool ExecuteEcall(Cycle now);
  bool ExecuteEbreak(const Op& op, Cycle now);
  bool IsSemihostingCall(const Op& op) const;
  bool StoreToHost(const Op& op, const DataAccess& access, Cycle now);
  void BeginExit(int32_t status, Cycle now);

  // In scalar_issue.cc.
  bool ExecuteTpu(const Op& op, Cycle now);
  bool RepeatMatmul(uint64_t first_queue, uint64_t address, Cycle now);
  bool HasRoomOrStall(QueueId queue);
  void Enqueue(Entry& entry);
  Command& NewCommand(uint64_t descriptor_bytes);
  QueueId CheckedQueue(uint64_t operand, EntryKind kind) const;
  Entry SyncEntry(const Op& op, EntryKind kind) const;
  Command* ReadCommand(uint64_t address, EntryKind kind, Cycle now);
  std::shared_ptr<const VectorProgramWords> ReadVectorProgram(uint64_t address, Cycle now);
  void GuardCopy(Command& copy);
  void Stamp(Entry& entry, EntryKind kind, QueueId queue);
  void SyncOnOwnQueue(const Entry& entry);
  void AskSemaphore(const Op& op, EntryKind kind);
  void TakeCredits(Cycle now);
  void CountEvents(const Entry& entry);
  void TakeGrants(Cycle now);

  const ChipConfig& chip_;
  TorusPosition torus_;
  const ScalarSetup& setup_;
  Hart hart_;
  TrapState traps_;
  uint64_t traps_taken_ = 0;
  Clint clint_;
  PerformanceCounters performance_;
  Semihost semihost_;
  State state_ = State::kOff;
  Cycle launch_cycle_ = 0;
  Cycle sleep_until_ = kNever;
  // The cycle in which the core last let every other block go first.
  Cycle yielded_cycle_ = kNever;
  bool watched_ = false;  // By a probe, an observer or a debugger, at every instruction.
  uint64_t region_ = 0;
  RegionLedger& ledger_ = run().LedgerOf(place().chip);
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
  // To its wait or its question.
  std::optional<Grant> answer_;
  uint8_t answer_register_ = 0;
  // What it has withdrawn its wait for.
  std::optional<StallReason> interrupter_;
  // The last of kind kLevel.
  Grant level_;
  // Not yet cleared, oldest first.
  std::vector<Command*> faults_;
  EntryPool<Entry> sync_pool_;
  EntryPool<Command> command_pool_;
  std::unique_ptr<FastCore> fast_;

  ActivityMeter meter_;
  QueueCounters counters_;
  std::unique_ptr<ScalarProbes> probes_;  // Null without a waveform.
};

}  // namespace tpuvp
