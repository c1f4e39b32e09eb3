#pragma once

#include <optional>

#include "platform/analysis/debug/command_log.h"
#include "platform/analysis/debug/gdb_server.h"
#include "platform/analysis/firmware_profile/cost_recorder.h"
#include "platform/run/loaded_program.h"
#include "platform/run/recording/debug_options.h"
#include "platform/system/system.h"
#include "support/output_folder.h"

namespace tpuvp {

// Where GDB finds the SDK's sources while the run lasts, if the run has GDB.
std::optional<std::string> DebuggedSdkFolder(const DebugOptions& options,
                                             const OutputFolder& folder);

// The GDB server, the command log, and the firmware's profile and coverage of a run, as far as it
// has asked for them.
class Debugging {
 public:
  // Throws InputError if the port cannot be had.
  Debugging(const DebugOptions& options, const LoadedProgram& program);

  void Attach(SystemOptions& options);
  std::vector<std::string> Files() const;
  // Those of the profile and the coverage, which the summary names.
  std::vector<std::string> CostFiles() const;
  void Begin(OutputFolder& folder, const System& system);
  // As System::Run.
  RunState Run(System& system, const RunLimits& limits);
  bool killed() const { return gdb_ && gdb_->killed(); }
  void Finish(Cycle end);

 private:
  const DebugOptions& options_;
  const LoadedProgram& program_;
  std::filesystem::path drafts_;
  std::optional<CostRecorder> costs_;
  std::optional<GdbServer> gdb_;
  std::optional<CommandLog> log_;
};

}  // namespace tpuvp
