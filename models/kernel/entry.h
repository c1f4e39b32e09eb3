#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/arch/isa/traps.h"
#include "models/arch/isa/units.h"
#include "models/kernel/counters.h"
#include "models/kernel/cycle.h"

namespace tpuvp {

// Names a queue entry anywhere in a pod.
struct EntryId {
  // Counts the entries of one core, over all its queues, from 1.
  uint64_t sequence = 0;
  // The issuing core, as PeerOf numbers it, or kHostPeer.
  Peer core = 0;
  QueueId queue = 0;
};

struct Command;

// What one TPU instruction puts in a queue.
struct Entry {
  EntryId id;
  Cycle issue_cycle = 0;
  uint64_t region = 0;
  uint32_t pc = 0;
  EntryKind kind = EntryKind::kWait;
  // Of a wait or a signal.
  SemaphoreId semaphore = kNoSemaphore;
  Peer peer = kThisCore;
  uint32_t count = 0;
  // Set by the queue: what a command added to its busy cycles, or a wait to its stalled ones.
  Cycle counted_cycles = 0;

  bool is_command() const { return kind != EntryKind::kWait && kind != EntryKind::kSignal; }
  bool Is(const CommandInfo& command) const { return kind == command.kind; }
  Command& command();
  const Command& command() const;
};

struct SelfTestVerdict {
  uint32_t cells = 0;  // That are faulty.
  // Of the first, by row and then column.
  uint16_t row = 0;
  uint16_t col = 0;
};

// An entry with a descriptor. It stays where it is from its issue until it has ended.
struct Command : Entry, CommandOperands {
  bool touches_scalar_memory = false;
  // If it faults, it stops its queue and interrupts the core, and does not fail the run.
  bool is_recoverable = false;
  uint32_t descriptor_address = 0;
  uint32_t scalar_base = 0;  // Where the core's scalar memory starts.

  // Zero at issue. The unit fills it in before the command ends.
  Work work;
  SelfTestVerdict verdict;  // Of a self-test that has ended.

  // Set by the queue.
  Cycle start_cycle = 0;
  Cycle end_cycle = kNever;
  bool ended = false;
  // It has faulted, and moves nothing more. It ends once the core has cleared the fault.
  bool dropped = false;
  FaultCause fault_cause = FaultCause::kNone;
  std::string fault_text;  // Empty once cleared.
};

inline Command& Entry::command() { return static_cast<Command&>(*this); }
inline const Command& Entry::command() const { return static_cast<const Command&>(*this); }

// One line with the operands, such as "matmul m=256 k=128 n=128 ..." or "wait semaphore=3 count=1".
std::string Describe(const Entry& entry);

// Its name and every field that is not zero: "selftest repair=1, row=3".
std::string FieldsText(const Command& command);

// See FootprintFunction.
void AppendFootprints(const Command& command, const VectorShape& shape,
                      std::vector<Footprint>& footprints);

}  // namespace tpuvp
