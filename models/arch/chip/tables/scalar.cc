#include "models/arch/chip/tables/scalar.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(ScalarConfig& config) {
  return {
      {"scalar.memory_kib", Key::Integer{&config.memory_kib, 1024, 1 << 20},
       "Code, data and stack of a core"},
      {"scalar.load_cycles", Key::Integer{&config.load_cycles, 1, 1000}, "Cost of a load"},
      {"scalar.multiply_cycles", Key::Integer{&config.multiply_cycles, 1, 1000},
       "Cost of a multiplication"},
      {"scalar.divide_cycles", Key::Integer{&config.divide_cycles, 1, 1000},
       "Cost of a division or a remainder"},
      {"scalar.float_cycles", Key::Integer{&config.float_cycles, 1, 1000},
       "Cost of a floating-point addition, multiplication or conversion", "2"},
      {"scalar.float_divide_cycles", Key::Integer{&config.float_divide_cycles, 1, 1000},
       "Cost of a floating-point division or square root", "16"},
      {"scalar.taken_branch_cycles", Key::Integer{&config.taken_branch_cycles, 1, 1000},
       "Cost of a jump or a taken branch"},
      {"scalar.command_cycles", Key::Integer{&config.command_cycles, 1, 1000},
       "Cost of issuing a TPU instruction"},
  };
}

}  // namespace tpuvp
