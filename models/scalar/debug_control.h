#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "models/arch/isa/queues.h"
#include "models/scalar/registers.h"

namespace tpuvp {

struct Watchpoint {
  uint64_t address = 0;
  uint64_t bytes = 0;
  bool on_read = false;
  bool on_write = false;
};

// A core has stopped before the instruction at its pc.
struct DebugStop {
  enum class Reason : uint8_t { kBreakpoint, kEbreak, kStep, kWatchpoint, kHeld };

  Peer core = 0;
  Reason reason = Reason::kBreakpoint;
  // The watchpoint that the instruction is about to touch. RISC-V debuggers expect the stop to
  // come before the access.
  Watchpoint watchpoint;
};

// What a debugger asks of the scalar cores. While one is attached they do not run ahead, so at a
// pause all stand at the same cycle. A stop takes no simulated time, and a core that resumes does
// not stop again before it has executed the instruction.
struct DebugControl {
  std::set<uint64_t> breakpoints;
  // On the loads and stores of scalar cores.
  std::vector<Watchpoint> watchpoints;
  // These stop once they have completed an instruction, which for a wait can take long.
  std::set<Peer> stepping;
  // These execute nothing and stop each time they could, so no time passes.
  std::set<Peer> held;

  // Appended to by the cores; the debugger clears it.
  std::vector<DebugStop> stops;
  // Set by whoever runs the kernel.
  std::function<void()> on_stop;
};

}  // namespace tpuvp
