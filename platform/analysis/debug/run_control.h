#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "models/kernel/observer.h"
#include "models/scalar/debug_control.h"
#include "platform/analysis/debug/debuggee.h"

namespace tpuvp {

// A breakpoint or a watchpoint. The kinds are numbered as in GDB's Z packets.
struct Trap {
  enum Kind : uint8_t { kBreak, kHardwareBreak, kWrite, kRead, kAccess };

  Kind kind = kBreak;
  uint64_t address = 0;
  uint64_t bytes = 0;

  bool is_watch() const { return kind >= kWrite; }
  bool operator<(const Trap& other) const {
    return std::tie(address, kind, bytes) < std::tie(other.address, other.kind, other.bytes);
  }
};

// The cores that GDB means to run.
struct Resumption {
  bool all = false;
  std::set<Peer> cores;
  std::optional<Peer> stepping;

  bool Includes(Peer core) const { return all || core == stepping || cores.count(core) != 0; }
};

struct Stop {
  Peer core = 1;
  std::optional<Trap> watch;
  // A command has changed the watched bytes, rather than the core being about to.
  bool by_command = false;
};

// Turns the stops of cores that share one clock into those of threads, as GDB expects them.
//
// GDB steps a thread over a breakpoint alone, with the breakpoint taken out, and must hear of no
// other thread meanwhile. But no core can fall behind the clock. So the traps stay in force, and a
// core that reaches one is held, which stops the clock, until GDB resumes it and hears of it. If
// the stepping core cannot finish without the clock, as in a wait, its step ends halfway.
class RunControl : public Observer {
 public:
  DebugControl& hooks() { return hooks_; }
  void Begin(const Debuggee& debuggee) { debuggee_.emplace(debuggee); }

  // False for a trap that cannot be set.
  bool Insert(const Trap& trap);
  void Remove(const Trap& trap) { traps_.erase(trap); }
  void Resume(const Resumption& resumption);
  bool Resumes(Peer core) const { return resumption_.Includes(core); }
  // Inside an instruction after a step that ended halfway, and in the exit call. GDB then sees
  // neither its breakpoint again nor a new line, and goes on.
  uint64_t VisiblePc(Peer core) const;
  // The only core that traps stop, or 0 for all.
  void set_focus(Peer core) { focus_ = core; }
  // Takes every trap out and resumes every core.
  void Release();

  // Call this before each System::Run. It gives the stop that ends the resumption, if there is one.
  std::optional<Stop> NextStop();

  void OnExit(Peer core, uint64_t /*pc*/, Cycle /*cycle*/) override { exiting_.insert(core); }
  // What commands write is seen by comparing the watched bytes when they end.
  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) override;

 private:
  struct Hit {
    Stop stop;
    bool is_ebreak = false;
  };

  void Arm(const std::set<Trap>& traps);
  void AddHit(const Hit& hit);
  void HitBreakpointsInPlace();
  void CollectHits();
  bool StillApplies(const Hit& hit) const;
  bool HasStepped() const;
  std::optional<Stop> StopForHeldCores();
  Stop Report(const Stop& stop);
  bool IsAt(const std::map<Peer, uint64_t>& counts, Peer core) const;
  void CompareWatchedBytes(Peer core);

  std::optional<Debuggee> debuggee_;
  DebugControl hooks_;
  std::set<Trap> traps_;
  std::set<Trap> armed_;
  Resumption resumption_;
  bool stepping_over_trap_ = false;
  uint64_t instructions_before_step_ = 0;
  bool stepper_stopped_ = false;  // In the last System::Run.
  int held_rounds_ = 0;
  std::vector<Hit> hits_;  // Not yet reported.
  Stop last_stop_;
  Peer focus_ = 0;
  // Each core's instruction count when GDB last heard of it, and when a step last ended halfway.
  std::map<Peer, uint64_t> reported_at_;
  std::map<Peer, uint64_t> halfway_at_;
  std::set<Peer> exiting_;
  std::map<Peer, std::map<Trap, std::string>> watched_values_;
};

}  // namespace tpuvp
