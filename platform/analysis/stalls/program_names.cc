#include "platform/analysis/stalls/program_names.h"

#include <fmt/core.h>

#include "models/arch/program/code_map.h"
#include "models/arch/program/semaphore_names.h"

namespace tpuvp {

ProgramNames::ProgramNames(const ProgramImage& program, int cores_per_chip)
    : program_(program), cores_per_chip_(cores_per_chip) {
  semaphores_[&program] = SemaphoreNamesOf(program);
  for (const ProgramImage& other : program.others) semaphores_[&other] = SemaphoreNamesOf(other);
}

std::string ProgramNames::LineOf(Peer core, uint64_t pc) const {
  return BriefSourceOf(program_.On(core), pc);
}

std::string ProgramNames::NameOf(Peer core, SemaphoreId semaphore) const {
  const std::map<SemaphoreId, std::string>& names = semaphores_.at(&program_.On(core));
  const auto name = names.find(semaphore);
  return name != names.end() ? name->second : fmt::format("s{}", semaphore);
}

std::string ProgramNames::Describe(const Stall& stall) const {
  if (stall.kind == Stall::Kind::kDraining) return "draining";
  const std::string line = LineOf(stall.core, stall.pc);
  if (stall.kind == Stall::Kind::kAsleep) return "wfi at " + line;
  if (stall.kind == Stall::Kind::kQueueFull) {
    return fmt::format("queue_full {} at {}", QueueName(stall.full_queue), line);
  }
  std::string text =
      fmt::format("wait {}{} at {}", stall.count == 1 ? "" : fmt::format("{} x ", stall.count),
                  NameOf(stall.core, stall.semaphore), line);
  if (stall.count == 0) return text;
  if (stall.signal) return text + ", from " + SignallerOf(stall);
  return text + (stall.reason == StallReason::kUnfinished ? ", unfinished" : ", interrupted");
}

std::string ProgramNames::SignallerOf(const Stall& wait) const {
  const EntryId& origin = wait.signal->origin;
  if (origin.core == kHostPeer) return "the host";
  const std::string queue =
      fmt::format("{} at {}", QueueName(origin.queue), LineOf(origin.core, wait.signal->pc));
  if (origin.core == wait.core) return queue;
  const int number = static_cast<int>(origin.core) - 1;
  return fmt::format("chip{}.core{}.{}", number / cores_per_chip_, number % cores_per_chip_, queue);
}

}  // namespace tpuvp
