#include "tests/models/kernel/bench/unit_bench.h"

namespace tpuvp {

UnitBench::UnitBench(const sc_core::sc_module_name& name, QueueUnit& unit)
    : Block(name, unit.place()) {
  commands_.bind(unit.commands);
  unit.semaphores.bind(semaphores_);
}

Command& UnitBench::Add(EntryKind kind, QueueId queue) {
  Command& entry = entries_.emplace_back();
  entry.id = {entries_.size(), place().peer(), queue};
  entry.kind = kind;
  entry.pc = 4 * entries_.size();
  entry.issue_cycle = issue_cycle_;
  WakeAt(issue_cycle_);
  return entry;
}

const Command& UnitBench::Vector(VectorDescriptor descriptor, VectorProgramWords program,
                                 const std::vector<VectorOperand>& operands,
                                 const std::vector<uint32_t>& parameters) {
  Command& command = Add(kVectorCommand.kind, kVectorQueue);
  descriptor.operand_count = operands.size();
  descriptor.parameter_count = parameters.size();
  Append(command, descriptor);
  for (const VectorOperand& operand : operands) Append(command, operand);
  for (const uint32_t parameter : parameters) Append(command, parameter);
  command.program = std::make_shared<VectorProgramWords>(std::move(program));
  return command;
}

void UnitBench::Wait(QueueId queue, SemaphoreId semaphore, uint32_t count) {
  Entry& entry = Add(EntryKind::kWait, queue);
  entry.semaphore = semaphore;
  entry.count = count;
}

void UnitBench::Signal(QueueId queue, SemaphoreId semaphore, uint32_t count) {
  Wait(queue, semaphore, count);
  entries_.back().kind = EntryKind::kSignal;
}

void UnitBench::SignalAt(Cycle cycle, SemaphoreId semaphore, uint32_t count) {
  semaphores_.inbox().Push(cycle, {{0, place().peer()}, 0, kThisCore, count, semaphore});
}

Cycle UnitBench::Step(Cycle now) {
  Synchronise(now);
  for (; commands_.inbox().HasDue(now); ++credited_) {
    --depths_[commands_.inbox().Pop().entry->id.queue];
  }
  for (; issued_ < entries_.size(); ++issued_) {
    Entry& entry = entries_[issued_];
    if (entry.issue_cycle > now) return entry.issue_cycle;
    if (depths_[entry.id.queue] == run().queue_depth) break;
    ++depths_[entry.id.queue];
    entry.issue_cycle = now;
    commands_.Send({&entry}, now + 1);
  }
  return kNever;
}

void UnitBench::Synchronise(Cycle now) {
  while (semaphores_.inbox().HasDue(now)) {
    const SyncRequest request = semaphores_.inbox().Pop();
    if (request.kind == SyncRequest::Kind::kWait) {
      waits_[request.origin.queue] = request;
    } else {
      signals_.push_back({request, now});
      if (request.peer == kThisCore) values_[request.semaphore] += request.count;
    }
  }
  for (auto wait = waits_.begin(); wait != waits_.end();) {
    uint64_t& value = values_[wait->second.semaphore];
    if (value < wait->second.count) {
      ++wait;
      continue;
    }
    value -= wait->second.count;
    semaphores_.Send({wait->first}, now + 1);
    wait = waits_.erase(wait);
  }
}

}  // namespace tpuvp
