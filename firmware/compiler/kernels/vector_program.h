#pragma once

#include <cstdint>
#include <vector>

#include "firmware/compiler/ir/fusion/fusion.h"

namespace tpuvp::compiler {

// What one axis of a vector command runs along.
struct CommandAxis {
  int axis = -1;      // Of the fusion; -1 for an extent of 1.
  int64_t scale = 1;  // Positions of that axis in one step.
};

// The command's operands are the fusion's inputs, its product if it has one, and its outputs.
// Parameter i is Fusion::integers[i] at the tile's first position.
struct VectorProgram {
  std::vector<VectorInstruction> instructions;
  // It can run only if the unit has this many.
  int registers = 0;
};

VectorProgram WriteVectorProgram(const Fusion& fusion, const std::vector<CommandAxis>& axes);

// Whether one vector command can run it, however its axes are laid out.
bool FitsOneCommand(const Fusion& fusion);

}  // namespace tpuvp::compiler
