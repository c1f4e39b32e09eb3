#pragma once

#include <gmock/gmock.h>

#include "platform/analysis/checks/checker.h"
#include "tests/platform/system/rig/rig.h"

namespace tpuvp {

// A checked run on a chip whose cycle is a nanosecond, and whose first instruction is in cycle 0.
// Loads, jumps and traps take 2 cycles.
struct MachineRig : Rig {
  explicit MachineRig(const std::string& code, Cycle quantum = 100000,
                      std::vector<int> shape = {1, 1})
      : Rig(code, OptionsWith(quantum),
            {"v5e",
             std::move(shape),
             {"core.clock_mhz=1000", "core.launch_ns=0", "core.queue_depth=4"}}) {}

  static SystemOptions OptionsWith(Cycle quantum) {
    SystemOptions options;
    options.quantum_cycles = quantum;
    options.max_cycles = 1'000'000;
    options.make_checker = MakeChecker;
    return options;
  }

  // s2 and the registers after it, once the run has succeeded.
  std::vector<uint64_t> Results(int count) {
    EXPECT_EQ(Run().failure_message, "");
    const uint64_t* s2 = &system->RegistersOf(0, 0).x[18];
    return {s2, s2 + count};
  }
};

// With a handler installed, the rig's exit would trap.
inline const std::string kLeave = "\ncsrw mie, zero; csrw mtvec, zero; j exit\n.balign 4\n";
inline constexpr uint64_t kIrq = uint64_t{1} << 63;

}  // namespace tpuvp
