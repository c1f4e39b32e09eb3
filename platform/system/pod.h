#pragma once

#include <optional>
#include <vector>

#include "platform/system/system.h"
#include "platform/system/wait_graph.h"

namespace tpuvp {

class Core;
struct Shortcuts;

// What a pod is built from. All of it must outlive the pod.
struct PodSetup {
  const ChipConfig& chip;
  const Topology& topology;
  const ProgramImage& program;
  const SystemSettings& settings;
  RunContext& run;
  Observer* watcher = nullptr;
  TraceScope trace;
  DebugControl* debug = nullptr;
  Shortcuts* shortcuts = nullptr;
};

struct PodState {
  struct RunningCore {
    int chip = 0;
    int core = 0;
    uint64_t pc = 0;
  };

  Cycle now = 0;
  // The first in which there is something to do.
  Cycle next = kNever;
  // A pause can come between the deltas of a cycle.
  bool cycle_is_over = true;
  std::optional<RunningCore> first_running;
  // Once no core is running.
  Cycle last_exit = 0;
};

// What cores have told the outside, in any order.
struct PodOutput {
  std::vector<ConsoleWrite> console;
  std::vector<HostSignal> signals;

  void Append(const PodOutput& more) {
    console.insert(console.end(), more.console.begin(), more.console.end());
    signals.insert(signals.end(), more.signals.begin(), more.signals.end());
  }
};

// Chips that have been launched, in this process or spread over several. System decides how far
// they run. Failures go to the RunContext.
class Pod {
 public:
  virtual ~Pod() = default;

  // As System::Read and System::Write.
  virtual bool Access(int chip, int core, uint64_t address, uint8_t* data, uint64_t bytes,
                      bool is_write) = 0;
  virtual void RingDoorbell(const HostSignal& doorbell) = 0;
  virtual void Transfer(const HostTransfer& transfer) = 0;

  // Does what is next, and perhaps more, but nothing after `last_cycle`. With `heeds_host` it
  // stops in the cycle of a signal to the host.
  virtual PodOutput Advance(Cycle last_cycle, bool heeds_host) = 0;

  virtual Cycle now() const = 0;
  virtual PodState State() = 0;
  virtual Waits FindWaits() = 0;
  // The counters, for a run that ended at `end`.
  virtual Outcome OutcomeAt(Cycle end) = 0;
  // The chip must be in this process.
  virtual Core& CoreAt(int chip, int core) = 0;
};

RunContext ContextFor(const ChipConfig& chip, const Topology& topology,
                      const SystemSettings& settings);

}  // namespace tpuvp
