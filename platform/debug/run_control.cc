#include "platform/debug/run_control.h"

#include <algorithm>
#include <utility>

#include "models/arch/memory_map.h"

namespace tpuvp {
namespace {

using Reason = DebugStop::Reason;

constexpr size_t kMaxTraps = 1024;
constexpr uint64_t kMaxWatchedBytes = 1 << 16;
// A core may let the other blocks of its cycle go first, which takes it a few delta cycles.
constexpr int kRoundsForAStep = 4;

bool WatchesTensors(const Trap& trap) { return trap.is_watch() && trap.address >= kVmemBase; }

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
  if (WatchesTensors(trap) && trap.kind != Trap::kWrite) return false;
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
    const bool at_trap = BreaksAt(armed_, debuggee_->RegistersOf(*core).pc) ||
                         (last_stop_.watch && last_stop_.core == *core);
    stepping_over_trap_ = at_trap && !resumption.all && !last_stop_.halfway;
  }
  std::set<Trap> traps = traps_;
  if (stepping_over_trap_) traps.insert(armed_.begin(), armed_.end());
  Arm(traps);
}

void RunControl::Release() {
  traps_.clear();
  hits_.clear();
  Resume({true});
}

void RunControl::Arm(const std::set<Trap>& traps) {
  armed_ = traps;
  hooks_.breakpoints.clear();
  hooks_.watchpoints.clear();
  watched_values_.clear();
  for (const Trap& trap : armed_) {
    if (!trap.is_watch()) {
      hooks_.breakpoints.insert(trap.address);
    } else if (!WatchesTensors(trap)) {
      hooks_.watchpoints.push_back(
          {trap.address, trap.bytes, trap.kind != Trap::kWrite, trap.kind != Trap::kRead});
    } else {
      for (Peer core = 1; core <= debuggee_->last_core(); ++core) {
        watched_values_[core][trap] = debuggee_->Read(core, trap.address, trap.bytes);
      }
    }
  }
}

std::optional<Stop> RunControl::NextStop() {
  hooks_.held.clear();
  // GDB steps after a watchpoint to let the access happen, but a command's already has.
  if (stepping_over_trap_ && last_stop_.watch && WatchesTensors(*last_stop_.watch)) {
    return Report({*resumption_.stepping});
  }
  CollectHits();
  for (auto hit = hits_.begin(); hit != hits_.end();) {
    if (resumption_.Includes(hit->core) && StillApplies(*hit)) {
      Stop stop{hit->core};
      if (hit->reason == Reason::kWatchpoint) stop.watch = hit->watch;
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
    for (const Hit& hit : hits_) hooks_.held.insert(hit.core);
    return std::nullopt;
  }
  if (stepping_over_trap_) return Report({*resumption_.stepping, std::nullopt, true});
  // GDB has locked the scheduler, so these cores have to go on unseen.
  hits_.clear();
  held_rounds_ = 0;
  return std::nullopt;
}

void RunControl::CollectHits() {
  stepper_stopped_ = false;
  for (const DebugStop& stop : std::exchange(hooks_.stops, {})) {
    stepper_stopped_ |= stop.core == resumption_.stepping;
    const auto reported = reported_at_.find(stop.core);
    const bool seen_here =
        reported != reported_at_.end() && reported->second == debuggee_->InstructionsOf(stop.core);
    if (stop.reason == Reason::kStep || stop.reason == Reason::kHeld) continue;
    if (seen_here && stop.reason == Reason::kBreakpoint) continue;
    hits_.push_back({stop.core, stop.reason, TrapOf(stop.watchpoint)});
  }
  std::stable_sort(hits_.begin(), hits_.end(),
                   [](const Hit& a, const Hit& b) { return a.core < b.core; });
}

bool RunControl::StillApplies(const Hit& hit) const {
  if (hit.reason == Reason::kWatchpoint) return traps_.count(hit.watch) != 0;
  return hit.reason == Reason::kEbreak || BreaksAt(traps_, debuggee_->RegistersOf(hit.core).pc);
}

bool RunControl::HasStepped() const {
  return resumption_.stepping &&
         debuggee_->InstructionsOf(*resumption_.stepping) != instructions_before_step_;
}

Stop RunControl::Report(const Stop& stop) {
  if (!stop.watch || !WatchesTensors(*stop.watch)) {
    reported_at_[stop.core] = debuggee_->InstructionsOf(stop.core);
  }
  return last_stop_ = stop;
}

void RunControl::OnEnd(const Entry& entry, Cycle /*cycle*/) {
  if (watched_values_.empty() || !entry.is_command()) return;
  for (int core = 0; core < debuggee_->cores_per_chip(); ++core) {
    CheckTensorWatches(PeerOf(debuggee_->ChipOf(entry.id.core), core, debuggee_->cores_per_chip()));
  }
}

void RunControl::OnSignalLanded(Peer core, const SyncRequest& signal, Cycle /*cycle*/) {
  if (!watched_values_.empty() && signal.kind == SyncRequest::Kind::kArrival) {
    CheckTensorWatches(core);
  }
}

void RunControl::CheckTensorWatches(Peer core) {
  for (auto& [trap, value] : watched_values_[core]) {
    const std::string now = debuggee_->Read(core, trap.address, trap.bytes);
    if (std::exchange(value, now) == now) continue;
    hooks_.stops.push_back({core, Reason::kWatchpoint, {trap.address, trap.bytes, false, true}});
    hooks_.on_stop();
  }
}

}  // namespace tpuvp
