#include "platform/analysis/checks/checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "models/arch/program/pallas.h"
#include "models/arch/program/semaphore_names.h"

namespace tpuvp {
namespace {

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
      cores_(run.chip_count * run.cores_per_chip) {
  if (HasPallasKernel(program.manifest)) order_.AssumeArrivalsInOrder();
  for (Peer core = 1; core <= cores_.size(); ++core) {
    const ProgramImage& own = program.On(core);
    cores_[core - 1].layout = &layouts_.try_emplace(&own, own, run.chip_count).first->second;
  }
}

ScalarBounds Checker::BoundsOf(Peer core) const { return cores_[core - 1].layout->scalar_bounds(); }

void Checker::OnAllocate(Peer core, uint64_t pc, uint64_t address, uint64_t bytes, Cycle cycle) {
  if (bytes > 0)
    cores_[core - 1].allocations.try_emplace(address, Allocation{address + bytes, pc, cycle});
}

Checker::Memory& Checker::MemoryOf(Peer core, MemorySpace space) {
  const bool is_shared = space == MemorySpace::kCmem || space == MemorySpace::kHbm;
  return cores_[core - 1 - (is_shared ? run_.CoreOf(core) : 0)]
      .memories[static_cast<size_t>(space)];
}

void Checker::OnHostWrite(Peer core, uint64_t address, uint64_t bytes) {
  MemoryOf(core, *SpaceOf(address)).written.Add({address, bytes});
}

void Checker::SwapWrittenBytes(Checker& other) {
  for (size_t core = 0; core < cores_.size(); ++core) {
    for (size_t space = 0; space < std::size(kMemoryWindows); ++space) {
      std::swap(cores_[core].memories[space].written, other.cores_[core].memories[space].written);
    }
  }
}

void Checker::OnIssue(const Entry& entry) {
  const std::shared_ptr<Operation> operation = order_.Issue(entry);
  if (!entry.Is(kDmaCommand)) return;
  Core& core = cores_[entry.id.core - 1];
  core.copies.Issue(operation);
  if (!entry.command().touches_scalar_memory) return;
  footprints_.clear();
  AppendFootprints(entry.command(), vector_shape_, footprints_);
  for (const Footprint& footprint : footprints_) {
    if (SpaceOf(footprint.bytes.address) != MemorySpace::kScalar) continue;
    core.copies_in_scalar_memory.AddIssued(
        {operation, footprint.is_write, footprint.bytes.end(), footprint.bytes, entry.id.core},
        order_.ClockOf(entry.id.core, kScalarQueue));
  }
}

void Checker::OnStart(const Entry& entry, Cycle cycle) {
  const std::shared_ptr<Operation> operation = order_.Start(entry, cycle);
  if (!operation) return;
  if (entry.Is(kDmaCommand)) {
    cores_[entry.id.core - 1].copies.Start(entry, order_.ClockOf(entry.id.core, entry.id.queue));
  }
  footprints_.clear();
  AppendFootprints(entry.command(), vector_shape_, footprints_);
  for (const Footprint& footprint : footprints_) Check(operation, footprint);
}

void Checker::Check(const std::shared_ptr<Operation>& operation, const Footprint& footprint) {
  const EntryId& id = operation->id;
  const Peer owner = footprint.peer == kThisCore ? id.core : footprint.peer;
  const Access access{operation, footprint.is_write, footprint.bytes.end(), footprint.bytes, owner};
  const std::optional<MemorySpace> space = SpaceOf(access.bytes.address);
  // The unit will fault.
  if (!space || SpaceOf(access.end - 1) != space || !run_.NamesACore(owner)) return;

  // The indices decide what a gather or a scatter touches.
  if (!footprint.is_indexed) CheckBounds(access);
  Memory& memory = MemoryOf(owner, *space);
  if (std::optional<Race> race = memory.accesses.Add(access, order_.ClockOf(id.core, id.queue))) {
    ReportRace(access, std::move(*race));
  }
  const std::optional<Failure>& first = unwritten_reads_.first();
  if (space == MemorySpace::kScalar || (first && first->cycle < operation->cycle)) return;
  // No host writes arguments in a timing-only run.
  if (space == MemorySpace::kHbm && run_.timing_only) return;
  if (footprint.is_write) {
    const ByteSet span{access.bytes.address, access.end - access.bytes.address};
    memory.written.Add(footprint.is_indexed ? span : access.bytes);
  } else if (!footprint.is_indexed && !(space == MemorySpace::kHbm && run_.hbm_is_external)) {
    if (const std::optional<ByteRange> range = memory.written.FindUnwritten(access.bytes)) {
      unwritten_reads_.Report(
          FailureAt(id, operation->pc, operation->cycle,
                    fmt::format("uninitialised read: {} was never written\n  it reads {}",
                                RangeText(*range, owner), ShapeText(access.bytes))));
    }
  }
}

void Checker::CheckBounds(const Access& access) {
  const MemoryLayout& layout = *cores_[access.owner - 1].layout;
  const Operation& command = *access.operation;
  const auto fail = [&](const std::string& cause) {
    run_.failures.Report(
        FailureAt(command.id, command.pc, command.cycle,
                  fmt::format("{}\n  it {} {}", cause, access.is_write ? "writes" : "reads",
                              ShapeText(access.bytes))));
  };
  if (access.bytes.address < layout.scalar_bounds().null_bytes) {
    return fail("null pointer: a command's address is 0, or nearly");
  }
  const Extent* declared = layout.OverrunBy(access.bytes);
  if (const std::optional<Extent> extent = declared ? *declared : AllocationOverrunBy(access)) {
    fail(fmt::format("overrun: the command runs {} bytes past {}, which is {}",
                     access.end - extent->range.end, extent->description,
                     RangeText(extent->range, access.owner)));
  }
}

std::optional<Extent> Checker::AllocationOverrunBy(const Access& access) const {
  const std::map<uint64_t, Allocation>& allocations = cores_[access.owner - 1].allocations;
  const auto after = allocations.upper_bound(access.bytes.address);
  if (after == allocations.begin()) return std::nullopt;
  const auto& [begin, allocation] = *std::prev(after);
  // A core that runs ahead tells of allocations that are still to come.
  if (allocation.cycle >= access.operation->cycle || access.bytes.address >= allocation.end ||
      access.end <= allocation.end) {
    return std::nullopt;
  }
  return Extent{"the allocation of " + program_.On(access.owner).SourceOf(allocation.pc),
                {begin, allocation.end}};
}

void Checker::OnScalarAccess(Peer core, uint64_t pc, uint64_t address, uint64_t bytes,
                             bool is_write, Cycle cycle) {
  *scalar_access_ = {{UINT64_MAX, core, kScalarQueue}, static_cast<uint32_t>(pc), cycle};
  const Access access{scalar_access_, is_write, address + bytes, {address, bytes}, core};
  AccessHistory& copies = cores_[core - 1].copies_in_scalar_memory;
  if (auto race = copies.CheckAgainstIssued(access, order_.ClockOf(core, kScalarQueue))) {
    ReportRace(access, std::move(*race));
  }
}

void Checker::OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) {
  if (signal.origin.core == kHostPeer) {
    serves_host_ = true;
    order_.RingDoorbell(core, signal, cycle);
  }
  order_.Land(core, signal);
  Semaphore& semaphore = cores_[core - 1].semaphores[signal.semaphore];
  semaphore.value += signal.count;
  semaphore.last_signal = signal;
}

void Checker::OnWaitGranted(const SyncRequest& wait, Cycle cycle) {
  cores_[wait.origin.core - 1].semaphores[wait.semaphore].value -= wait.count;
  const std::optional<SyncRequest> rival = order_.Grant(wait, cycle);
  if (const Operation* copy = order_.Overtaken(wait)) {
    found_race_ = true;
    run_.failures.Report(
        FailureAt(wait.origin, wait.pc, cycle,
                  fmt::format("race on semaphore {}: a later copy has overtaken the one that this "
                              "waits for; give each its own semaphore\n  {}: {} sent that one",
                              NumberAndNameOf(wait.semaphore, program_.On(wait.origin.core)),
                              program_.On(copy->id.core).SourceOf(copy->pc), NameOf(copy->id))));
  }
  if (!rival) return;
  found_race_ = true;
  run_.failures.Report(FailureAt(
      wait.origin, wait.pc, cycle,
      fmt::format(
          "race on semaphore {}: nothing orders two queues' waits, so either could take the "
          "other's count\n  {}: {} waits too",
          NumberAndNameOf(wait.semaphore, program_.On(wait.origin.core)),
          program_.On(rival->origin.core).SourceOf(rival->pc), NameOf(rival->origin))));
}

void Checker::OnSemaphoreSeen(const SyncRequest& request, Cycle cycle) {
  request.kind == SyncRequest::Kind::kTry ? OnWaitGranted(request, cycle)
                                          : order_.Read(request, cycle);
}

// A host may start a chip again while others still run, and is taken to have seen every exit.
void Checker::OnCoreResumed(Peer core, StallReason reason, Cycle /*cycle*/) {
  if (reason == StallReason::kDraining) cores_[core - 1].has_exited = true;
  if (reason != StallReason::kUnfinished || !cores_[core - 1].has_exited) return;
  for (Peer other = 1; other <= cores_.size(); ++other) {
    if (cores_[other - 1].has_exited) order_.LearnOfExit(core, other);
  }
}

void Checker::OnExit(Peer core, uint64_t pc, Cycle cycle) {
  cores_[core - 1].exit_pc = pc;
  const VectorClock& clock = order_.ClockOf(core, kScalarQueue);
  if (const Operation* copy = cores_[core - 1].copies.FirstUnfinished(clock)) {
    leftovers_.Report(FailureAt(
        copy->id, copy->pc, cycle,
        fmt::format("copy in flight at exit: the core exits at {} without having waited for it",
                    program_.On(core).SourceOf(pc))));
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
                                NumberAndNameOf(id, program_.On(core)), semaphore.value,
                                NameOf(signal.origin))));
      return;
    }
  }
}

void Checker::FindUnwrittenResults(Cycle cycle) {
  // A host that is served takes its results as it goes, and perhaps from only some of the slots.
  if (run_.timing_only || serves_host_) return;
  for (const auto& [tensor, chip, bytes] : cores_.front().layout->Results()) {
    const Peer core = PeerOf(chip, 0, run_.cores_per_chip);
    const MemorySpace space = SpaceOf(bytes.address).value_or(MemorySpace::kScalar);
    if (space == MemorySpace::kScalar) continue;
    const std::optional<ByteRange> range = MemoryOf(core, space).written.FindUnwritten(bytes);
    if (!range) continue;
    const bool has_line = program_.SourceOf(tensor->address).find(':') != std::string::npos;
    const bool is_whole = range->begin == bytes.address && range->end == bytes.end();
    leftovers_.Report(FailureAt(
        {0, core, kScalarQueue}, has_line ? tensor->address : cores_[core - 1].exit_pc, cycle,
        is_whole ? fmt::format("result '{}' was never written", tensor->name)
                 : fmt::format("part of result '{}' was never written: {} bytes from its byte {}",
                               tensor->name, range->end - range->begin,
                               range->begin - tensor->address)));
    return;
  }
}

void Checker::Finish(Cycle cycle) {
  if (found_race_) return;
  const bool must_write = !HasPallasKernel(program_.manifest);
  if (unwritten_reads_.first() && must_write) run_.failures.Report(*unwritten_reads_.first());
  if (run_.failures.first()) return;
  if (!leftovers_.first()) FindLeftoverSignals(cycle);
  if (!leftovers_.first() && must_write) FindUnwrittenResults(cycle);
  if (leftovers_.first()) run_.failures.Report(*leftovers_.first());
}

void Checker::ReportRace(Access later, Race race) {
  Access& earlier = race.earlier;
  // Two that start in one cycle are seen in either order.
  if (OrderOf(later) < OrderOf(earlier)) std::swap(later, earlier);
  found_race_ = true;
  const Operation& culprit = *later.operation;
  run_.failures.Report(FailureAt(culprit.id, culprit.pc, culprit.cycle,
                                 RaceText({earlier.side(), later.side(), race.overlap, later.owner},
                                          "no semaphore orders these two")));
}

void Checker::ReportRival(const SentSignal& rival, const TakenSignal& relied_on) {
  const SyncRequest& wait = relied_on.wait;
  const bool is_doorbell = rival.origin.core == kHostPeer;
  const std::string cause = fmt::format(
      "{} could satisfy the wait on semaphore {} at {}, and nothing else orders these two",
      is_doorbell  ? "a doorbell"
      : rival.copy ? "this copy's signal"
                   : "this signal",
      NumberAndNameOf(wait.semaphore, program_.On(wait.origin.core)),
      program_.On(wait.origin.core).SourceOf(wait.pc));
  found_race_ = true;
  run_.failures.Report(FailureAt(is_doorbell ? wait.origin : rival.origin,
                                 is_doorbell ? wait.pc : rival.pc, rival.cycle + is_doorbell,
                                 RaceText(*relied_on.signal.witness()->reliance, cause)));
}

std::string Checker::RaceText(const Reliance& race, const std::string& cause) const {
  std::string text =
      race.overlap ? fmt::format("race on {}: {}", RangeText(*race.overlap, race.owner), cause)
                   : fmt::format(
                         "cannot rule out a race: {}, and they have too many rows at "
                         "unrelated strides to compare",
                         cause);
  for (const RaceSide* side : {&race.earlier, &race.later}) {
    text +=
        fmt::format("\n  {}: {} {} {}", program_.On(side->id.core).SourceOf(side->pc),
                    NameOf(side->id), side->is_write ? "writes" : "reads", ShapeText(side->bytes));
    if (run_.ChipOf(side->id.core) != run_.ChipOf(race.owner)) {
      text += fmt::format(" of chip {}", run_.ChipOf(race.owner));
    }
    // Two turns of one loop would otherwise read alike.
    if (race.earlier.pc == race.later.pc) text += fmt::format(", in cycle {}", side->cycle);
  }
  return text;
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
