#include "platform/analysis/checks/checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace tpuvp {
namespace {

// How many of a core's copies are kept for the checks of scalar accesses and of its exit.
constexpr size_t kRecentCopies = 256;

template <typename Item>
void Remember(std::list<Item>& recent, Item item) {
  if (recent.size() == kRecentCopies) recent.pop_front();
  recent.push_back(std::move(item));
}

const char* VerbOf(const Access& access) { return access.is_write ? "writes" : "reads"; }

std::string ShapeText(const ByteSet& bytes) {
  std::string text = fmt::format("{} bytes at {:#x}", bytes.run_bytes, bytes.address);
  for (int axis = 0; axis < bytes.rank; ++axis) {
    text += fmt::format(", {} times {} apart", bytes.axes[axis].count, bytes.axes[axis].stride);
  }
  return text;
}

auto OrderOf(const Access& access) {
  const Operation& operation = *access.operation;
  return std::tie(operation.cycle, operation.id.core, operation.id.sequence);
}

}  // namespace

Checker::Checker(const ChipConfig& chip, const ProgramImage& program, RunContext& run)
    : program_(program),
      run_(run),
      vector_shape_{static_cast<int>(chip.vector.lanes), static_cast<int>(chip.vector.sublanes)},
      order_(chip, run, [this](const auto&... parties) { ReportRival(parties...); }),
      cores_(run.chip_count * run.cores_per_chip) {}

Checker::Memory& Checker::MemoryOf(Peer core, MemorySpace space) {
  const bool is_shared = space == MemorySpace::kCmem || space == MemorySpace::kHbm;
  return cores_[core - 1 - (is_shared ? run_.CoreOf(core) : 0)]
      .memories[static_cast<size_t>(space)];
}

void Checker::OnHostWrite(Peer core, uint64_t address, uint64_t bytes) {
  MemoryOf(core, *SpaceOf(address)).written.Add({address, bytes});
}

void Checker::OnIssue(const Entry& entry) {
  const std::shared_ptr<Operation> operation = order_.Issue(entry);
  if (!entry.Is(kDmaCommand)) return;
  Core& core = cores_[entry.id.core - 1];
  Remember(core.copies, operation);
  if (!entry.command().touches_scalar_memory) return;
  footprints_.clear();
  AppendFootprints(entry.command(), vector_shape_, footprints_);
  for (const Footprint& footprint : footprints_) {
    if (SpaceOf(footprint.bytes.address) != MemorySpace::kScalar) continue;
    Remember(core.copies_in_scalar_memory,
             {operation, footprint.is_write, footprint.bytes.end(), footprint.bytes});
  }
}

void Checker::OnStart(const Entry& entry, Cycle cycle) {
  const std::shared_ptr<Operation> operation = order_.Start(entry, cycle);
  if (!operation) return;
  footprints_.clear();
  AppendFootprints(entry.command(), vector_shape_, footprints_);
  for (const Footprint& footprint : footprints_) Check(operation, footprint);
}

void Checker::Check(const std::shared_ptr<Operation>& operation, const Footprint& footprint) {
  const EntryId& id = operation->id;
  const Peer owner = footprint.peer == kThisCore ? id.core : footprint.peer;
  const Access access{operation, footprint.is_write, footprint.bytes.end(), footprint.bytes};
  const std::optional<MemorySpace> space = SpaceOf(access.bytes.address);
  // The unit will fault.
  if (!space || SpaceOf(access.end - 1) != space || !run_.NamesACore(owner)) return;

  Memory& memory = MemoryOf(owner, *space);
  if (std::optional<Race> race = memory.accesses.Add(access, order_.ClockOf(id.core, id.queue))) {
    ReportRace(access, std::move(*race), owner);
  }
  const std::optional<Failure>& first = unwritten_reads_.first();
  if (space == MemorySpace::kScalar || (first && first->cycle < operation->cycle)) return;
  // No host writes arguments in a timing-only run.
  if (space == MemorySpace::kHbm && run_.timing_only) return;
  if (footprint.is_write) {
    const ByteSet span{access.bytes.address, access.end - access.bytes.address};
    memory.written.Add(footprint.is_indexed ? span : access.bytes);
  } else if (!footprint.is_indexed) {
    if (const std::optional<ByteRange> range = memory.written.FindUnwritten(access.bytes)) {
      unwritten_reads_.Report(
          FailureAt(id, operation->pc, operation->cycle,
                    fmt::format("uninitialised read: {} was never written\n  it reads {}",
                                RangeText(*range, owner), ShapeText(access.bytes))));
    }
  }
}

void Checker::OnScalarAccess(Peer core, uint64_t pc, uint64_t address, uint64_t bytes,
                             bool is_write, Cycle cycle) {
  std::list<Access>& copies = cores_[core - 1].copies_in_scalar_memory;
  const VectorClock& clock = order_.ClockOf(core, kScalarQueue);
  copies.remove_if([&](const Access& copy) { return copy.operation->EndedBefore(clock); });
  const ByteSet touched{address, bytes};
  for (const Access& copy : copies) {
    if (!is_write && !copy.is_write) continue;
    if (const std::optional<ByteRange> overlap = FindOverlap(copy.bytes, touched)) {
      const Operation scalar{{UINT64_MAX, core, kScalarQueue}, static_cast<uint32_t>(pc), cycle};
      ReportRace({std::make_shared<Operation>(scalar), is_write, address + bytes, touched},
                 {copy, *overlap}, core);
      return;
    }
  }
}

void Checker::OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) {
  if (signal.origin.core == kHostPeer) order_.RingDoorbell(core, signal, cycle);
  Semaphore& semaphore = cores_[core - 1].semaphores[signal.semaphore];
  semaphore.value += signal.count;
  semaphore.last_signal = signal;
}

void Checker::OnWaitGranted(const SyncRequest& wait, Cycle cycle) {
  cores_[wait.origin.core - 1].semaphores[wait.semaphore].value -= wait.count;
  const std::optional<SyncRequest> rival = order_.Grant(wait, cycle);
  if (!rival) return;
  found_race_ = true;
  run_.failures.Report(FailureAt(
      wait.origin, wait.pc, cycle,
      fmt::format(
          "race on semaphore {}: nothing orders two queues' waits, so either could take the "
          "other's count\n  {}: {} waits too",
          wait.semaphore, program_.SourceOf(rival->pc), NameOf(rival->origin))));
}

void Checker::OnExit(Peer core, uint64_t pc, Cycle cycle) {
  const VectorClock& clock = order_.ClockOf(core, kScalarQueue);
  for (const std::shared_ptr<Operation>& copy : cores_[core - 1].copies) {
    if (copy->EndedBefore(clock)) continue;
    leftovers_.Report(FailureAt(
        copy->id, copy->pc, cycle,
        fmt::format("copy in flight at exit: the core exits at {} without having waited for it",
                    program_.SourceOf(pc))));
  }
}

void Checker::FindLeftoverSignals(Cycle cycle) {
  for (Peer core = 1; core <= cores_.size(); ++core) {
    for (const auto& [id, semaphore] : cores_[core - 1].semaphores) {
      if (semaphore.value == 0) continue;
      const SyncRequest& signal = semaphore.last_signal;
      leftovers_.Report(
          FailureAt({0, core, kScalarQueue}, signal.pc, cycle,
                    fmt::format("semaphore {} is left at {} at exit; its last signal came from {}",
                                id, semaphore.value, NameOf(signal.origin))));
      return;
    }
  }
}

void Checker::Finish(Cycle cycle) {
  if (found_race_) return;
  if (unwritten_reads_.first()) run_.failures.Report(*unwritten_reads_.first());
  if (run_.failures.first()) return;
  if (!leftovers_.first()) FindLeftoverSignals(cycle);
  if (leftovers_.first()) run_.failures.Report(*leftovers_.first());
}

void Checker::ReportRace(Access later, Race race, Peer owner) {
  Access& earlier = race.earlier;
  // Two that start in one cycle are seen in either order.
  if (OrderOf(later) < OrderOf(earlier)) std::swap(later, earlier);
  std::string text =
      fmt::format("race on {}: no semaphore orders these two", RangeText(race.overlap, owner));
  for (const Access* access : {&earlier, &later}) {
    const Operation& operation = *access->operation;
    text += fmt::format("\n  {}: {} {} {}", program_.SourceOf(operation.pc), NameOf(operation.id),
                        VerbOf(*access), ShapeText(access->bytes));
  }
  found_race_ = true;
  const Operation& culprit = *later.operation;
  run_.failures.Report(FailureAt(culprit.id, culprit.pc, culprit.cycle, std::move(text)));
}

void Checker::ReportRival(const Operation& rival, const SentSignal& relied_on,
                          const SyncRequest& wait) {
  const Operation& copy = *relied_on.copy;
  const Reliance& reliance = *relied_on.witness().reliance;
  found_race_ = true;
  run_.failures.Report(FailureAt(
      rival.id, rival.pc, rival.cycle,
      fmt::format("race on {}: this copy's signal could satisfy the wait on semaphore {} at {}, "
                  "and nothing else orders these two\n  {}: {}\n  {}: {}",
                  RangeText(reliance.overlap, wait.origin.core), wait.semaphore,
                  program_.SourceOf(wait.pc), program_.SourceOf(copy.pc), NameOf(copy.id),
                  program_.SourceOf(reliance.pc), NameOf(reliance.id))));
}

Failure Checker::FailureAt(const EntryId& entry, uint64_t pc, Cycle cycle,
                           std::string cause) const {
  return {FailureKind::kCheck,    cycle, run_.ChipOf(entry.core), run_.CoreOf(entry.core),
          QueueName(entry.queue), pc,    std::move(cause)};
}

std::string Checker::NameOf(const EntryId& entry) const {
  if (entry.core == kHostPeer) return "the host";
  return fmt::format("chip {} core {} {}", run_.ChipOf(entry.core), run_.CoreOf(entry.core),
                     QueueName(entry.queue));
}

std::string Checker::RangeText(ByteRange range, Peer owner) const {
  const MemorySpace space = *SpaceOf(range.begin);
  std::string text = fmt::format("{} [{:#x}, {:#x}) of chip {}", WindowOf(space).name, range.begin,
                                 range.end, run_.ChipOf(owner));
  if (space <= MemorySpace::kVmem) text += fmt::format(" core {}", run_.CoreOf(owner));
  return text;
}

std::unique_ptr<RunCheck> MakeChecker(const ChipConfig& chip, const ProgramImage& program,
                                      RunContext& run) {
  return std::make_unique<Checker>(chip, program, run);
}

}  // namespace tpuvp
