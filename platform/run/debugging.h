#pragma once

#include <filesystem>
#include <optional>

#include "platform/analysis/debug/command_log.h"
#include "platform/analysis/debug/gdb_server.h"
#include "platform/run/debug_options.h"
#include "platform/run/loaded_program.h"
#include "platform/system/system.h"

namespace tpuvp {

// The GDB server and the command log of a run, as far as it has asked for them.
class Debugging {
 public:
  // Throws InputError if the port cannot be had.
  Debugging(const DebugOptions& options, const LoadedProgram& program);

  void Attach(SystemOptions& options);
  // Once the run holds its output folder.
  void Begin(const std::filesystem::path& out, const System& system);
  // As System::Run.
  RunState Run(System& system, const RunLimits& limits);
  void Finish(Cycle end);

 private:
  const LoadedProgram& program_;
  std::optional<GdbServer> gdb_;
  std::optional<CommandLog> log_;
};

}  // namespace tpuvp
