#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/embed/jobs/hosted_pod.h"
#include "platform/embed/jobs/watchers.h"
#include "platform/run/recording/recording.h"

namespace tpuvp {

struct JobSetup {
  const DeviceOptions& options;
  RunContext& run;
  Watchers& watchers;
  std::shared_ptr<const LoadedProgram> program;
  int number = 0;
  std::string title;
  std::vector<Chip*> chips;
  // Called from the debugger's thread, as the last thing that it does.
  std::function<void(bool killed)> on_debugger_gone;
};

// One job of embedded chips, with the System and the Recording that `tpuvp run` would have.
class Job final : private Observer {
 public:
  struct Result {
    // Of the core that has failed.
    int64_t exit_status = 0;
    // Empty unless its files could not be written.
    std::string file_error;
  };

  // Make it in the job's cycle 0, from a process. Throws std::runtime_error.
  explicit Job(JobSetup setup);

  bool is_watched() const { return is_watched_; }
  // For the scalar cores.
  DebugControl* debug() const { return debug_; }
  Cycle quantum_cycles() const { return quantum_cycles_; }

  // Makes the last checks, which report to the RunContext, and writes the files.
  Result End(const JobEnd& end);
  // Frees the folder and the debugger's port. End does, unless a debugger still needs them.
  void Close();
  bool is_closed() const { return !system_; }

 private:
  void OnInstruction(Peer /*core*/, uint64_t /*pc*/, uint32_t /*word*/, Cycle /*cycle*/) override {
    Tick();
  }
  void OnEnd(const Entry& /*entry*/, Cycle /*cycle*/) override { Tick(); }
  // Gives the debugger a turn now and then, to hear an interrupt.
  void Tick();
  void ServeDebugger();
  void Publish(bool interrupted);

  const JobSetup setup_;
  bool is_watched_ = false;
  std::optional<OutputFolder> folder_;
  std::optional<Recording> recording_;
  std::optional<System> system_;
  HostedPod* pod_ = nullptr;
  DebugControl* debug_ = nullptr;
  Cycle quantum_cycles_ = 0;
  uint64_t ticks_ = 0;
};

}  // namespace tpuvp
