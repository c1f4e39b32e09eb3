#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "models/common/observer.h"
#include "models/scalar/debug_control.h"
#include "platform/debug/debuggee.h"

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
  // A step that has to end before its instruction has: see RunControl.
  bool halfway = false;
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
  // Takes every trap out and resumes every core.
  void Release();

  // Call this before each System::Run. It gives the stop that ends the resumption, if there is one.
  std::optional<Stop> NextStop();

  // Tensor memory is written by commands, so its watchpoints are looked at when they end.
  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) override;

 private:
  struct Hit {
    Peer core;
    DebugStop::Reason reason;
    Trap watch;
  };

  void Arm(const std::set<Trap>& traps);
  void CollectHits();
  bool StillApplies(const Hit& hit) const;
  bool HasStepped() const;
  std::optional<Stop> StopForHeldCores();
  Stop Report(const Stop& stop);
  void CheckTensorWatches(Peer core);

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
  // Each core's instruction count when GDB last heard of it.
  std::map<Peer, uint64_t> reported_at_;
  std::map<Peer, std::map<Trap, std::string>> watched_values_;
};

}  // namespace tpuvp
