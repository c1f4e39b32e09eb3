#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/system/pod.h"
#include "platform/system/ranks/observer_relay.h"
#include "traces/wave_signal.h"

// What the first rank asks of the others, which say nothing unasked
// (docs/internals/architecture.md).

namespace tpuvp {

// A message's tag. Each order but kLeave has one kAnswer.
enum Tag : int {
  kAnswer,
  kLeave,
  kLaunch,    // Launch -> StepReport
  kStep,      // The last cycle -> StepReport
  kAccess,    // RemoteAccess -> the bytes read, or nothing if there is no such memory
  kDoorbell,  // HostSignal -> the rank's next cycle
  kTransfer,  // HostTransfer -> the rank's next cycle
  kWaits,     // -> Waits
  kOutcome,   // The run's end -> Outcome
  // Before it answers, a rank may ask whether a signal is traced: SignalDeclaration -> bool
  kIsTraced,
};

struct Launch {
  int ranks = 0;  // That have chips.
  ChipConfig chip;
  std::vector<int> shape;
  ProgramImage program;
  SystemSettings settings;
  std::optional<ObserverWishes> wishes;  // If the run is watched.
  bool is_traced = false;
};

struct RemoteAccess {
  int chip = 0;
  int core = 0;
  uint64_t address = 0;
  uint64_t bytes = 0;
  bool is_write = false;
  std::vector<uint8_t> written;
};

struct SignalDeclaration {
  std::string path;
  SignalKind kind = SignalKind::kNumber;
  int bits = 0;
  std::vector<std::string> states;
};

struct SignalChange {
  uint64_t cycle = 0;
  uint64_t signal = 0;  // Counts the rank's traced signals.
  uint64_t value = 0;
  bool is_delta = false;
  std::string text;
};

// What a rank's chips did in one step.
struct StepReport {
  PodState state;
  std::optional<Failure> failure;
  PodOutput output;
  std::string observer_calls;
  std::vector<SignalChange> signal_changes;
};

}  // namespace tpuvp
