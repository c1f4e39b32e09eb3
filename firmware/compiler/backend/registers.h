#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// Where a variable lives: in a register, or else in a slot of memory. One that is never used has
// neither, and nor have the core's and the chip's index, which CSRs hold.
struct Home {
  std::string_view register_name;
  int slot = -1;
};

struct Homes {
  std::vector<Home> by_variable;
  int slot_count = 0;
};

// Linear scan over the saved registers. It first simplifies the scalar arithmetic, and gives the
// end of each For, unless that is a constant, a variable of its own.
Homes AllocateRegisters(Program& program);

std::string ToString(const Homes& homes);

}  // namespace tpuvp::compiler
