#include "platform/analysis/debug/run_control.h"

#include <algorithm>
#include <utility>

#include "models/arch/isa/memory_map.h"

namespace tpuvp {
namespace {

using Reason = DebugStop::Reason;

constexpr size_t kMaxTraps = 1024;
constexpr uint64_t kMaxWatchedBytes = 1 << 16;
// A core may let the other blocks of its cycle go first, which takes it a few delta cycles.
constexpr int kRoundsForAStep = 4;

bool BreaksAt(const std::set<Trap>& traps, uint64_t pc) {
  const auto first = traps.lower_bound({Trap::kBreak, pc});
  return first != traps.end() && first->address == pc && !first->is_watch();
}

Trap TrapOf(const Watchpoint& watch) {
  const Trap::Kind reading = watch.on_write ? Trap::kAccess : Trap::kRead;
  return {watch.on_read ? reading : Trap::kWrite, watch.address, watch.bytes};
}

}  // namespace

bool RunControl::Insert(const Trap& trap) {
  if (traps_.size() == kMaxTraps || trap.bytes > kMaxWatchedBytes) return false;
  if (SpaceOf(trap.address) != MemorySpace::kScalar && trap.kind != Trap::kWrite) return false;
  if (debuggee_->Read(1, trap.address, trap.bytes).empty()) return false;
  traps_.insert(trap);
  return true;
}

void RunControl::Resume(const Resumption& resumption) {
  resumption_ = resumption;
  held_rounds_ = 0;
  hooks_.stepping.clear();
  stepping_over_trap_ = false;
  if (const std::optional<Peer> core = resumption.stepping) {
    hooks_.stepping.insert(*core);
    instructions_before_step_ = debuggee_->InstructionsOf(*core);
    const bool at_watch = last_stop_.watch && last_stop_.core == *core;
    stepping_over_trap_ = !resumption.all && (at_watch || BreaksAt(armed_, VisiblePc(*core)));
  }
  std::set<Trap> traps = traps_;
  if (stepping_over_trap_) traps.insert(armed_.begin(), armed_.end());
  Arm(traps);
  HitBreakpointsInPlace();
}

uint64_t RunControl::VisiblePc(Peer core) const {
  const bool halfway = IsAt(halfway_at_, core) || exiting_.count(core) != 0;
  return debuggee_->RegistersOf(core).pc + (halfway ? 2 : 0);
}

void RunControl::Release() {
  traps_.clear();
  hits_.clear();
  focus_ = 0;
  Resume({/*all=*/true});
}

void RunControl::Arm(const std::set<Trap>& traps) {
  armed_ = traps;
  hooks_.breakpoints.clear();
  hooks_.watchpoints.clear();
  watched_values_.clear();
  for (const Trap& trap : armed_) {
    if (!trap.is_watch()) {
      hooks_.breakpoints.insert(trap.address);
      continue;
    }
    const bool on_write = trap.kind != Trap::kRead;
    hooks_.watchpoints.push_back({trap.address, trap.bytes, trap.kind != Trap::kWrite, on_write});
    for (Peer core = 1; on_write && core <= debuggee_->last_core(); ++core) {
      watched_values_[core][trap] = debuggee_->Read(core, trap.address, trap.bytes);
    }
  }
}

void RunControl::AddHit(const Hit& hit) {
  const Peer core = hit.stop.core;
  if (focus_ != 0 && core != focus_ && core != resumption_.stepping) return;
  // In the order of cores, whichever the kernel ran first.
  const auto later = [&](const Hit& other) { return other.stop.core > core; };
  hits_.insert(std::find_if(hits_.begin(), hits_.end(), later), hit);
}

// A thread that resumes on a breakpoint meets it at once, and GDB counts on that. A core looks only
// once at each instruction.
void RunControl::HitBreakpointsInPlace() {
  const auto is_breakpoint = [](const Hit& hit) { return !hit.stop.watch && !hit.is_ebreak; };
  hits_.erase(std::remove_if(hits_.begin(), hits_.end(), is_breakpoint), hits_.end());
  for (Peer core = 1; !armed_.empty() && core <= debuggee_->last_core(); ++core) {
    const bool leaving = stepping_over_trap_ && core == resumption_.stepping;
    if (!leaving && BreaksAt(armed_, VisiblePc(core))) AddHit({{core}});
  }
}

std::optional<Stop> RunControl::NextStop() {
  hooks_.held.clear();
  // GDB steps after a watchpoint to let the access happen, but a command's already has.
  if (stepping_over_trap_ && last_stop_.by_command) return Report({*resumption_.stepping});
  CollectHits();
  for (auto hit = hits_.begin(); hit != hits_.end();) {
    if (resumption_.Includes(hit->stop.core) && StillApplies(*hit)) {
      const Stop stop = hit->stop;
      hits_.erase(hit);
      return Report(stop);
    }
    // While GDB steps over a trap, we cannot tell which others it has taken out for good.
    hit = stepping_over_trap_ || StillApplies(*hit) ? hit + 1 : hits_.erase(hit);
  }
  return StopForHeldCores();
}

std::optional<Stop> RunControl::StopForHeldCores() {
  if (HasStepped() && (!hits_.empty() || stepper_stopped_)) return Report({*resumption_.stepping});
  if (hits_.empty()) return std::nullopt;
  if (held_rounds_++ < kRoundsForAStep) {
    for (const Hit& hit : hits_) hooks_.held.insert(hit.stop.core);
    return std::nullopt;
  }
  if (stepping_over_trap_) {
    halfway_at_[*resumption_.stepping] = instructions_before_step_;
    return Report({*resumption_.stepping});
  }
  // GDB has locked the scheduler, so these cores have to go on unseen.
  hits_.clear();
  held_rounds_ = 0;
  return std::nullopt;
}

void RunControl::CollectHits() {
  stepper_stopped_ = false;
  for (const DebugStop& stop : std::exchange(hooks_.stops, {})) {
    stepper_stopped_ |= stop.core == resumption_.stepping && stop.reason != Reason::kHeld;
    if (stop.reason == Reason::kWatchpoint) AddHit({{stop.core, TrapOf(stop.watchpoint)}});
    if (stop.reason == Reason::kEbreak) AddHit({{stop.core}, /*is_ebreak=*/true});
    if (stop.reason == Reason::kBreakpoint && !IsAt(reported_at_, stop.core)) AddHit({{stop.core}});
  }
}

bool RunControl::StillApplies(const Hit& hit) const {
  if (hit.stop.watch) return traps_.count(*hit.stop.watch) != 0;
  return hit.is_ebreak || BreaksAt(traps_, VisiblePc(hit.stop.core));
}

bool RunControl::HasStepped() const {
  return resumption_.stepping &&
         debuggee_->InstructionsOf(*resumption_.stepping) != instructions_before_step_;
}

Stop RunControl::Report(const Stop& stop) {
  reported_at_[stop.core] = debuggee_->InstructionsOf(stop.core);
  return last_stop_ = stop;
}

bool RunControl::IsAt(const std::map<Peer, uint64_t>& counts, Peer core) const {
  const auto count = counts.find(core);
  return count != counts.end() && count->second == debuggee_->InstructionsOf(core);
}

void RunControl::OnEnd(const Entry& entry, Cycle /*cycle*/) {
  if (watched_values_.empty() || !entry.is_command()) return;
  for (int core = 0; core < debuggee_->cores_per_chip(); ++core) {
    CompareWatchedBytes(
        PeerOf(debuggee_->ChipOf(entry.id.core), core, debuggee_->cores_per_chip()));
  }
}

void RunControl::OnSignalLanded(Peer core, const SyncRequest& signal, Cycle /*cycle*/) {
  if (!watched_values_.empty() && signal.kind == SyncRequest::Kind::kArrival) {
    CompareWatchedBytes(core);
  }
}

void RunControl::CompareWatchedBytes(Peer core) {
  for (auto& [trap, value] : watched_values_[core]) {
    const std::string now = debuggee_->Read(core, trap.address, trap.bytes);
    if (std::exchange(value, now) == now) continue;
    AddHit({{core, trap, /*by_command=*/true}});
    // Only to make the system pause.
    hooks_.stops.push_back({core, Reason::kHeld});
    hooks_.on_stop();
  }
}

}  // namespace tpuvp
