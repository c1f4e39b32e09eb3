#pragma once

#include <cstdint>
#include <optional>

#include "platform/analysis/debug/loopback_server.h"

// SystemC elaborates only once and its time never goes back. So `monitor reset` unwinds the run,
// and the process starts its own command line again, with GDB still connected.

namespace tpuvp {

// Thrown by GdbServer::Run.
struct GdbHandover {
  InheritedSockets sockets;
  uint32_t selected_thread = 1;
};

// Replaces this process. Throws std::system_error if it cannot.
[[noreturn]] void RestartWith(const GdbHandover& handover);
// What this process was restarted with, if it was. Gives it only once.
std::optional<GdbHandover> TakeGdbHandover();

}  // namespace tpuvp
