// The scalar core's TPU instructions.

#include <fmt/core.h>

#include <cstddef>
#include <cstring>
#include <limits>

#include "models/arch/isa/footprint.h"
#include "models/arch/isa/units.h"
#include "models/arch/isa/vector_isa.h"
#include "models/kernel/observer.h"
#include "models/scalar/fast/fast_core.h"
#include "models/scalar/matmul_blocks.h"
#include "models/scalar/scalar_core.h"

namespace tpuvp {
namespace {

constexpr uint64_t kDescriptorAlignment = 8;

void RequireAligned(uint64_t address, const char* what) {
  if (address % kDescriptorAlignment != 0) {
    throw ScalarException(ExceptionCause::kLoadMisaligned, address,
                          fmt::format("the {} at {:#x} is not 8-byte aligned", what, address));
  }
}

uint64_t VectorDescriptorBytes(const VectorDescriptor& head) {
  if (head.operand_count > kMaxVectorOperands || head.parameter_count > kMaxVectorParameters) {
    throw ScalarException::Illegal(
        fmt::format("{} operands and {} parameters; the limits are {} and {}", head.operand_count,
                    head.parameter_count, kMaxVectorOperands, kMaxVectorParameters));
  }
  return sizeof head + head.operand_count * sizeof(VectorOperand) +
         head.parameter_count * sizeof(uint32_t);
}

bool TouchesScalarMemory(const Entry& entry) {
  return entry.Is(kDmaCommand) && entry.command().touches_scalar_memory;
}

}  // namespace

bool ScalarCore::ExecuteTpu(const Op& op, Cycle now) {
  const auto& x = hart_.registers.x;
  const ScalarOpInfo& info = kScalarOps[op.code];
  const EntryKind kind = EntryKindOf(info.match);
  if (kind >= EntryKind::kRead) {
    AskSemaphore(op, kind);
    return false;
  }
  const QueueId queue = info.form == ScalarForm::kDescriptor
                            ? InfoOf(CommandOf(kind).unit).first_queue
                            : CheckedQueue(x[op.rs1], kind);
  if (kind == kMatmulRepeatCommand.kind) return RepeatMatmul(queue, x[op.rs2], now);
  if (!HasRoomOrStall(queue)) return false;

  Entry* entry = nullptr;
  if (kind == EntryKind::kWait || kind == EntryKind::kSignal) {
    const Entry operands = SyncEntry(op, kind);
    entry = queue == kScalarQueue ? &own_entry_ : &sync_pool_.Take();
    *entry = operands;
  } else {
    entry = ReadCommand(x[op.rs2], kind, now);
    if (entry == nullptr) return false;
  }
  Stamp(*entry, kind, queue);
  if (entry->Is(kDmaCommand)) GuardCopy(entry->command());
  if (Observer* observer = run().observer) observer->OnIssue(*entry);

  if (queue == kScalarQueue) {
    SyncOnOwnQueue(*entry);
    NoteCounts(entry->issue_cycle);
    return state_ == State::kRunning;
  }
  Enqueue(*entry);
  hart_.Complete(chip_.scalar.command_cycles);
  NoteCounts(entry->issue_cycle);
  return true;
}

bool ScalarCore::RepeatMatmul(uint64_t first_queue, uint64_t address, Cycle now) {
  MatmulRepeatDescriptor repeat;
  MatmulDescriptor whole;
  RequireAligned(address, "descriptor");
  if (!MayAccess({address, sizeof repeat, /*is_write=*/true}, "descriptor", now)) return false;
  hart_.memory.Read(address, &repeat, sizeof repeat);
  RequireAligned(repeat.matmul, "matmul descriptor");
  if (!MayAccess({repeat.matmul, sizeof whole}, "matmul descriptor", now)) return false;
  hart_.memory.Read(repeat.matmul, &whole, sizeof whole);
  const MatmulBlocks blocks(repeat, whole);
  CheckedQueue(first_queue + repeat.mxus - 1, kMatmulRepeatCommand.kind);

  const auto keep_count = [&](uint32_t issued) {
    if (issued == repeat.issued) return;
    hart_.memory.Write(address + offsetof(MatmulRepeatDescriptor, issued), &issued, sizeof issued);
  };
  for (uint32_t number = repeat.issued; number < blocks.count(); ++number) {
    const auto [mxu, matmul] = blocks.At(number);
    const QueueId queue = CheckedQueue(first_queue + mxu, kMatmulRepeatCommand.kind);
    if (!HasRoomOrStall(queue)) {
      keep_count(number);
      return false;
    }
    Command& command = NewCommand(sizeof matmul);
    std::memcpy(command.descriptor.data(), &matmul, sizeof matmul);
    command.descriptor_address = repeat.matmul;
    Stamp(command, kMatmulCommand.kind, queue);
    if (Observer* observer = run().observer) observer->OnIssue(command);
    Enqueue(command);
    hart_.cycle += chip_.scalar.command_cycles;
    // An interrupt can come after any block. Stalls alone would make the place depend on the
    // quantum.
    if (traps_.trapping_interrupts() != 0 && number + 1 < blocks.count()) {
      keep_count(number + 1);
      return true;
    }
  }
  keep_count(0);
  const Cycle last_cycle = hart_.cycle;
  hart_.Complete(chip_.scalar.command_cycles);
  NoteCounts(last_cycle);
  return true;
}

bool ScalarCore::HasRoomOrStall(QueueId queue) {
  if (depths_[queue] < run().queue_depth) return true;
  full_queue_ = queue;
  Stall(State::kQueueFull);
  return false;
}

void ScalarCore::Enqueue(Entry& entry) {
  ++depths_[entry.id.queue];
  ++entries_in_flight_;
  self_tests_in_flight_ += entry.Is(kSelfTestCommand);
  commands.Send({&entry}, hart_.cycle + 1, unit_of_queue_[entry.id.queue]);
}

Command& ScalarCore::NewCommand(uint64_t descriptor_bytes) {
  Command& command = command_pool_.Take();
  command.descriptor.resize(descriptor_bytes);
  command.program.reset();
  command.work = {};
  command.end_cycle = kNever;
  command.ended = false;
  return command;
}

QueueId ScalarCore::CheckedQueue(uint64_t operand, EntryKind kind) const {
  if (operand >= kQueueIdLimit || (operand != kScalarQueue && unit_of_queue_[operand] == kNoUnit)) {
    throw ScalarException::Illegal(fmt::format("this core has no queue {}", operand));
  }
  const auto queue = static_cast<QueueId>(operand);
  if (kind == EntryKind::kWait || kind == EntryKind::kSignal) return queue;
  const UnitCommand& command = CommandOf(kind);
  if (UnitKindOf(queue) != command.unit) {
    throw ScalarException::Illegal(fmt::format("{} needs {}, not {}", command.info.mnemonic,
                                               InfoOf(command.unit).queue_text, QueueName(queue)));
  }
  return queue;
}

Entry ScalarCore::SyncEntry(const Op& op, EntryKind kind) const {
  const uint64_t operand = hart_.registers.x[op.rs2];
  const uint64_t count = hart_.registers.x[op.rs3()];
  const uint64_t peer = operand >> kPeerShift;
  if (count > std::numeric_limits<uint32_t>::max()) {
    throw ScalarException::Illegal(
        fmt::format("the count {} is not from 0 to 2^32 - 1", static_cast<int64_t>(count)));
  }
  if (peer > kHostPeer) throw ScalarException::Illegal(fmt::format("there is no peer {}", peer));
  if (kind != EntryKind::kSignal && peer != kThisCore && peer != place().peer()) {
    throw ScalarException::Illegal(
        fmt::format("a wait, read, try or watch cannot be on a semaphore of peer {}", peer));
  }
  Entry entry;
  entry.semaphore = static_cast<SemaphoreId>(operand);
  entry.peer = static_cast<Peer>(peer);
  entry.count = static_cast<uint32_t>(count);
  return entry;
}

// Null if the core has to sleep first.
Command* ScalarCore::ReadCommand(uint64_t address, EntryKind kind, Cycle now) {
  RequireAligned(address, "descriptor");
  uint64_t bytes = CommandOf(kind).info.layout.bytes;
  std::shared_ptr<const VectorProgramWords> program;
  if (kind == kVectorCommand.kind) {
    VectorDescriptor head;
    if (!MayAccess({address, sizeof head}, "descriptor", now)) return nullptr;
    hart_.memory.Read(address, &head, sizeof head);
    bytes = VectorDescriptorBytes(head);
    program = ReadVectorProgram(head.program, now);
    if (!program) return nullptr;
  }
  if (!MayAccess({address, bytes}, "descriptor", now)) return nullptr;

  Command& command = NewCommand(bytes);
  hart_.memory.Read(address, command.descriptor.data(), bytes);
  if (fast_) fast_->Widen(command.descriptor);
  command.descriptor_address = static_cast<uint32_t>(address);
  command.program = std::move(program);
  return &command;
}

// Null if the core has to sleep first.
std::shared_ptr<const VectorProgramWords> ScalarCore::ReadVectorProgram(uint64_t address,
                                                                        Cycle now) {
  RequireAligned(address, "vector program");
  const ScalarMemory& memory = hart_.memory;
  uint64_t word = 0;
  if (!MayAccess({address, sizeof word}, "vector program", now)) return nullptr;
  std::shared_ptr<const VectorProgramWords>& known = memory.image().VectorProgramAt(address);
  if (known) {
    const uint64_t bytes = known->size() * sizeof word;
    if (!memory.IsGuarded(address, bytes) && memory.Equals(address, known->data(), bytes)) {
      return known;
    }
  }

  VectorProgramWords words;
  while (DecodeVectorInstruction(word).code != VectorCode("v.halt")) {
    if (words.size() == kMaxVectorInstructions) {
      throw ScalarException::Illegal(
          fmt::format("the vector program at {:#x} has no v.halt in {} instructions", address,
                      kMaxVectorInstructions));
    }
    const uint64_t next = address + words.size() * sizeof word;
    if (!MayAccess({next, sizeof word}, "vector program", now)) return nullptr;
    memory.Read(next, &word, sizeof word);
    words.push_back(word);
  }
  if (!known || *known != words) known = std::make_shared<VectorProgramWords>(std::move(words));
  return known;
}

void ScalarCore::GuardCopy(Command& copy) {
  copy.touches_scalar_memory = false;
  // Padding can put `source` outside the memory that is read, so only a plain copy is told apart
  // by its addresses.
  const auto d = copy.Read<DmaDescriptor>();
  const bool padded = d.pad_before[0] | d.pad_before[1] | d.pad_before[2] | d.pad_before[3];
  const auto is_scalar = [](uint64_t address) { return SpaceOf(address) == MemorySpace::kScalar; };
  if (!padded && !is_scalar(d.source) && !is_scalar(d.destination)) return;

  std::vector<Footprint> footprints;
  AppendFootprints(copy, {}, footprints);
  for (const Footprint& footprint : footprints) {
    const uint64_t bytes = footprint.bytes.end() - footprint.bytes.address;
    if (!hart_.memory.Holds(footprint.bytes.address, bytes)) continue;
    hart_.memory.Guard(footprint.bytes.address, bytes);
    copy.touches_scalar_memory = true;
  }
  copies_in_flight_ += copy.touches_scalar_memory;
}

void ScalarCore::Stamp(Entry& entry, EntryKind kind, QueueId queue) {
  entry.id = {++sequence_, place().peer(), queue};
  entry.kind = kind;
  entry.issue_cycle = hart_.cycle;
  entry.region = region_;
  entry.pc = static_cast<uint32_t>(hart_.registers.pc);
  if (!entry.is_command()) return;
  ledger_.Issue(entry);
  Command& command = entry.command();
  command.is_recoverable = (traps_.waking_interrupts() & BitOf(Interrupt::kUnitFault)) != 0;
  command.scalar_base = static_cast<uint32_t>(hart_.memory.base());
  command.dropped = false;
}

void ScalarCore::SyncOnOwnQueue(const Entry& entry) {
  Observer* observer = run().observer;
  if (observer != nullptr) observer->OnStart(entry, hart_.cycle);
  semaphores.Send(RequestOf(entry), hart_.cycle + 1);
  if (entry.kind == EntryKind::kWait) {
    ++counters_.waits;
    hart_.cycle += chip_.scalar.command_cycles;
    Stall(State::kWaiting);
  } else {
    ++counters_.signals;
    if (observer != nullptr) observer->OnEnd(entry, hart_.cycle);
    hart_.Complete(chip_.scalar.command_cycles);
  }
}

// The core counts as busy until the answer comes, so that polling leaves no trail of stalls.
void ScalarCore::AskSemaphore(const Op& op, EntryKind kind) {
  using Kind = SyncRequest::Kind;
  const Entry operands = SyncEntry(op, kind);
  if (operands.semaphore == kNoSemaphore || operands.semaphore > chip_.core.semaphores) {
    throw ScalarException::Illegal(fmt::format("there is no semaphore {}; they run from 1 to {}",
                                               operands.semaphore, chip_.core.semaphores));
  }
  const Kind question = kind == EntryKind::kRead  ? Kind::kRead
                        : kind == EntryKind::kTry ? Kind::kTry
                                                  : Kind::kWatch;
  semaphores.Send({{++sequence_, place().peer(), kScalarQueue},
                   static_cast<uint32_t>(hart_.registers.pc),
                   kThisCore,
                   operands.count,
                   operands.semaphore,
                   question},
                  hart_.cycle + 1);
  answer_register_ = op.rd;
  hart_.cycle += chip_.scalar.command_cycles;
  state_ = State::kAsking;
}

void ScalarCore::TakeGrants(Cycle now) {
  while (semaphores.inbox().HasDue(now)) {
    const Grant grant = semaphores.inbox().Pop();
    if (grant.kind == Grant::Kind::kLevel) {
      level_ = grant;
    } else {
      answer_ = grant;
    }
  }
}

void ScalarCore::CountEvents(const Entry& entry) {
  const auto add = [&](CounterEvent event, uint64_t amount) {
    performance_.Add(event, entry.id.queue, amount);
  };
  if (entry.kind == EntryKind::kWait) add(CounterEvent::kStalledCycles, entry.counted_cycles);
  if (!entry.is_command()) return;
  const Work& work = entry.command().work;
  add(CounterEvent::kBusyCycles, entry.counted_cycles);
  add(CounterEvent::kCommands, 1);
  add(CounterEvent::kMacs, work.macs);
  add(CounterEvent::kVectorOps, work.vector_ops);
  add(CounterEvent::kRemoteBytes, work.remote_bytes);
  for (const uint64_t bytes : work.bytes_read) add(CounterEvent::kBytesRead, bytes);
  for (const uint64_t bytes : work.bytes_written) add(CounterEvent::kBytesWritten, bytes);
}

void ScalarCore::TakeCredits(Cycle now) {
  while (commands.inbox().HasDue(now)) {
    const Credit credit = commands.inbox().Pop();
    Entry& entry = *credit.entry;
    if (credit.is_fault) {
      faults_.push_back(&entry.command());
      continue;
    }
    if (performance_.counts_events()) CountEvents(entry);
    --depths_[entry.id.queue];
    --entries_in_flight_;
    copies_in_flight_ -= TouchesScalarMemory(entry);
    if (entry.Is(kSelfTestCommand)) {
      if (!entry.command().dropped) verdict_ = entry.command().verdict;
      --self_tests_in_flight_;
    }
    entry.is_command() ? command_pool_.Give(entry.command()) : sync_pool_.Give(entry);
  }
}

}  // namespace tpuvp
