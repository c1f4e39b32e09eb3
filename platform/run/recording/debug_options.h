#pragma once

#include <cstdint>
#include <optional>

namespace tpuvp {

struct DebugOptions {
  std::optional<uint16_t> gdb_port;
  bool log_commands = false;
  bool log_instructions = false;  // With the commands.
  bool profile = false;
  bool coverage = false;
  // As Debuggee's.
  bool can_restart = true;
};

}  // namespace tpuvp
