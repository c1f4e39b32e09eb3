#pragma once

#include <memory>
#include <vector>

#include "models/kernel/block.h"
#include "models/kernel/messages.h"
#include "models/kernel/socket.h"
#include "traces/probe.h"

namespace tpuvp {

// No command may take longer, so that sums of cycles cannot overflow.
inline constexpr Cycle kMaxCommandCycles = Cycle{1} << 42;

// A unit that the scalar core feeds through queues. This class sequences them (waits, signals,
// credits, counters, probes, jitter), and the unit says only what a command takes and does.
//
// An entry issued in cycle c arrives in c + 1 and can start then. A wait takes a cycle to reach its
// semaphore and one to come back; a signal leaves in the cycle in which all before it have ended.
class QueueUnit : public Block {
 public:
  Target<Issue, Credit> commands{"commands", *this};
  Initiator<SyncRequest, Grant> semaphores{"semaphores", *this};

  ~QueueUnit() override;

  QueueId first_queue() const { return first_queue_; }
  int queue_count() const { return static_cast<int>(queues_.size()); }

  // For a run that ended at `end`.
  QueueCounters CountersOf(QueueId queue, Cycle end) const;
  // The entries that have arrived and not yet been credited, oldest first.
  std::vector<const Entry*> EntriesOf(QueueId queue) const;
  // The wait that holds a queue, or null.
  const Entry* BlockingWaitOf(QueueId queue) const;

 protected:
  // Each queue has its probes in core_scope.Child(QueueName(queue)).
  QueueUnit(const sc_core::sc_module_name& name, const Place& place, QueueId first_queue,
            int queue_count, TraceScope core_scope);

  // The command's turn has come. Call EndAt for it, here or later. Returns the first cycle in
  // which its queue may start another. May throw Fault.
  virtual Cycle Start(Command& command, Cycle now) = 0;
  // The command ends: move its values. May throw Fault.
  virtual void End(Command& command, Cycle now) = 0;
  // For a unit with sockets or timers of its own. It runs in every Step, before commands end or
  // start, and is as Block::Step. A Start that sets a new timer calls WakeAt. It reports faults
  // with Fail.
  virtual Cycle Advance(Cycle /*now*/) { return kNever; }
  // While false the queue starts no command, though it is asked again at every Step.
  virtual bool HasRoom(QueueId /*queue*/) const { return true; }
  // A unit that remembers anything from one command to the next overrides these, and calls them.
  void OnReset() override;
  void OnBeginJob(Cycle origin) override;
  void ListMemory(WorkingSet& set) const override;
  void PrefetchUpTo(Cycle last) const override;

  // From Start the cycle must lie ahead; from Advance it may be now. Commands of an MXU or the
  // vector unit never end before an earlier one.
  void EndAt(Command& command, Cycle cycle);
  // Sends a DoneSignal or an ArrivalSignal, which reaches this core's sync unit a cycle from now.
  void Signal(const SyncRequest& signal, Cycle now) { semaphores.Send(signal, now + 1); }

 private:
  struct Queue;
  struct Ending {
    Command* command;
    uint64_t sender() const { return command->id.sequence; }
  };

  Cycle Step(Cycle now) final;
  Queue& QueueOf(QueueId queue) {
    Queue* made = queues_[queue - first_queue_].get();
    return made != nullptr ? *made : MakeQueue(queue);
  }
  [[gnu::noinline]] Queue& MakeQueue(QueueId queue);
  void Accept(Entry& entry, Cycle now);
  void HoldForHandler(Command& command, FaultCause cause, const char* text, Cycle now);
  void ClearFault(Command& command, Cycle now);
  void SignalForDropped(const Command& command, Cycle now);
  void PassWait(const Grant& grant, Cycle now);
  void EndCommand(Command& command, Cycle now);
  Cycle StartEntries(Queue& queue, Cycle now);
  void StartCommand(Queue& queue, Command& command, Cycle now);
  void Retire(Queue& queue, Cycle now);
  void Account(Queue& queue, Command& command);

  QueueId first_queue_;
  TraceScope core_scope_;
  RegionLedger& ledger_;
  // Made at first use.
  std::vector<std::unique_ptr<Queue>> queues_;
  // A bit for each queue that has entries.
  uint32_t occupied_ = 0;
  Inbox<Ending> endings_{*this};
  // The command that a Fault is about.
  const Command* current_ = nullptr;
};

}  // namespace tpuvp
