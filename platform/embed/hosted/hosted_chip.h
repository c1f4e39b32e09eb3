#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "platform/embed/hosted/hosted_slice.h"
#include "platform/system/chip.h"

namespace tpuvp {

// What the fault registers hold.
struct ChipFault {
  uint32_t cause = 0;  // A TPUVP_CAUSE of bar.h.
  std::string message;
  Failure place;
  int64_t exit_status = 0;
};

// An ELF that a chip has taken.
struct LoadedFirmware {
  std::string name;
  size_t hash = 0;
  ProgramImage program;  // Without what it puts in HBM, once that is there.
  std::string elf;       // Only for a debugger.
};

// A chip of a HostedSlice, with its firmware and its state as its host sees it.
class HostedChip {
 public:
  // Make it in a module's constructor.
  HostedChip(HostedSlice& slice, int index);

  HostedSlice& slice() const { return slice_; }
  int index() const { return index_; }
  Chip& chip() { return chip_; }
  HostPort& host() const { return chip_.host(); }
  // Called when anything below changes, or the mailbox gets a signal.
  std::function<void()> on_change = [] {};

  // Resets the chip first. An ELF that does not suit it is a failure.
  void Load(std::string_view elf, const std::string& name);
  // Sockets work only from now on.
  void OnStartOfSimulation();
  void Start(Cycle cycle);
  // For what is not the firmware's doing.
  void Fail(const std::string& message);
  void Reset();

  bool running() const { return state_ != State::kIdle && state_ != State::kExited; }
  bool exited() const { return state_ == State::kExited; }
  const std::optional<ChipFault>& fault() const { return fault_; }
  // From the latest launch to the exit, the failure or now.
  Cycle cycles() const;

  // The rest is for the slice.
  const LoadedFirmware* firmware() const { return loaded_ ? &firmware_ : nullptr; }
  // The kernel's time of a launch that is still to come.
  std::optional<uint64_t> due_ticks() const;
  bool executes() const { return state_ == State::kExecuting; }
  void Watch(DebugControl* debug, Cycle quantum_cycles);
  void Launch();
  // Lets the host see an exit that has waited for the job's last checks and its files.
  void ShowExit();
  // Halts every block, until a reset.
  void Stop(const ChipFault& fault);

 private:
  enum class State : uint8_t { kIdle, kStarting, kExecuting, kConcluding, kExited };

  ChipSetup MakeSetup();
  void Print(int hart, int descriptor, const std::string& text) const;
  void LoadHbm();
  void OnExit();

  HostedSlice& slice_;
  const int index_;
  LoadedFirmware firmware_;
  // Never empty. The cores keep its address.
  std::optional<ScalarImage> image_;
  ChipSetup setup_;
  Chip chip_;

  bool simulating_ = false;
  bool loaded_ = false;
  State state_ = State::kIdle;
  // In the kernel's time, since cycles restart with each job.
  uint64_t launch_ticks_ = 0;
  uint64_t end_ticks_ = 0;
  std::optional<ChipFault> fault_;
};

}  // namespace tpuvp
