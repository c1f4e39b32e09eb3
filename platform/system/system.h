#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/arch/program/program_image.h"
#include "models/kernel/context.h"
#include "models/kernel/entry.h"
#include "models/kernel/fault_plan.h"
#include "models/scalar/debug_control.h"
#include "platform/system/outcome.h"
#include "platform/system/run_check.h"
#include "traces/probe.h"

namespace tpuvp {

class Pod;
class Topology;
struct PodSetup;

// What a core wrote to file descriptor 1 or 2. Writes come in the order of cycle, chip and core.
struct ConsoleWrite {
  Cycle cycle = 0;
  int chip = 0;
  int core = 0;
  int descriptor = 1;
  std::string text;
};

// Plain data, so that other processes can be given it.
struct SystemSettings {
  bool timing_only = false;
  Cycle max_cycles = kNever;
  // Fail at the first NaN or infinity that a command writes.
  bool check_finite = false;
  Jitter jitter;
  FaultPlan faults;

  // None of the rest can change a cycle count or a value.
  Cycle quantum_cycles = 100000;  // How far a scalar core may run ahead of the kernel.
  int host_threads = 1;           // That tensor arithmetic is spread over.
  // A lone chip, or each of this many, runs ahead of the kernel, unless it is checked, observed or
  // debugged.
  int run_ahead_from_chips = 32;
  bool reverse_build_order = false;

  Cycle CycleLimit(const Clock& clock) const {
    return std::min(max_cycles, clock.last_cycle() - 1);
  }
};

struct SystemOptions : SystemSettings {
  TraceScope trace;
  std::function<void(const ConsoleWrite&)> console;
  std::vector<Observer*> observers;
  RunCheckFactory make_checker;
  DebugControl* debug = nullptr;
  // If empty, all chips are in this process.
  std::function<std::unique_ptr<Pod>(const PodSetup&)> make_pod;
  // Of chips that exist already, which `make_pod` then gives.
  RunContext* context = nullptr;
};

// Why Run returned.
enum class RunState : uint8_t {
  kFinished,   // Every core has exited, or the program has failed.
  kPaused,     // `poll` asked for it, or the cycle `until` has come.
  kDebugStop,  // See DebugControl::stops.
  kHostSignal,
};

struct RunLimits {
  Cycle until = kNever;
  bool pause_on_host_signal = false;
  // Called about every 50 ms of host time. Returning false pauses the run.
  std::function<bool(Cycle now)> poll;
};

// A torus of chips with one program launched on every core. SystemC elaborates only once, so a
// process can have only one System that builds its own chips.
class System {
 public:
  // Loads the program, which must outlive this. Throws InputError if it does not fit the chip.
  System(const ChipConfig& chip, const Topology& topology, const ProgramImage& program,
         SystemOptions options);
  System(const System&) = delete;
  System& operator=(const System&) = delete;
  ~System();

  // Addresses are as the core sees them. They take no simulated time, and return false if the range
  // is not within one memory. A timing-only run keeps only what its SteeringPlan covers, and reads
  // the rest as zero.
  [[nodiscard]] bool Write(int chip, int core, uint64_t address, const void* data, uint64_t bytes);
  [[nodiscard]] bool Read(int chip, int core, uint64_t address, void* data, uint64_t bytes);

  // May be called again after a pause. Pauses change no cycle count.
  RunState Run(const RunLimits& limits = {});
  Cycle now() const;
  // Of the run so far.
  Outcome outcome() const;

  // The host adds to a core's semaphore, in a cycle after now().
  void RingDoorbell(Cycle cycle, int chip, int core, SemaphoreId semaphore, uint32_t count = 1);
  // Its end comes as a signal to the host.
  void Transfer(const HostTransfer& transfer);
  // Those since the last call, in the order of cycle, chip and core.
  std::vector<HostSignal> TakeHostSignals();

  // For a debugger, while the run is paused. The chip must be in this process.
  ScalarRegisters& RegistersOf(int chip, int core);
  // Nothing, or false, if the CSR cannot be.
  std::optional<uint64_t> ReadCsr(int chip, int core, uint32_t number) const;
  bool WriteCsr(int chip, int core, uint32_t number, uint64_t value);
  uint64_t InstructionsOf(int chip, int core) const;
  bool HasExited(int chip, int core) const;
  // Oldest first. Queue 0 has the wait that blocks the scalar core.
  std::vector<const Entry*> EntriesOf(int chip, int core, QueueId queue) const;
  // The semaphores that are not zero.
  std::map<SemaphoreId, uint64_t> SemaphoresOf(int chip, int core) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tpuvp
