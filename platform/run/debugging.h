#pragma once

#include <optional>

#include "platform/analysis/debug/command_log.h"
#include "platform/analysis/debug/gdb_server.h"
#include "platform/run/debug_options.h"
#include "platform/run/loaded_program.h"
#include "platform/system/system.h"
#include "support/output_folder.h"

namespace tpuvp {

// The GDB server and the command log of a run, as far as it has asked for them.
class Debugging {
 public:
  // Throws InputError if the port cannot be had.
  Debugging(const DebugOptions& options, const LoadedProgram& program);

  void Attach(SystemOptions& options);
  std::vector<std::string> Files() const;
  void Begin(OutputFolder& folder, const System& system);
  // As System::Run.
  RunState Run(System& system, const RunLimits& limits);
  void Finish(Cycle end);

 private:
  const LoadedProgram& program_;
  std::optional<GdbServer> gdb_;
  std::optional<CommandLog> log_;
};

}  // namespace tpuvp
