#pragma once

#include <cstdint>

#include "firmware/compiler/ir/fusion/scalar_values.h"
#include "firmware/compiler/ir/fusion/steps.h"

namespace tpuvp::compiler {

class Machine;

struct FusionPolicy {
  // Lane instructions that take as long as a small kernel of its own would.
  int64_t kernel_instructions = 0;
  // A tensor up to this size can wait on chip for its next user.
  int64_t on_chip_bytes = 0;
  // One up to this size costs little to read again, wherever it is.
  int64_t small_bytes = 0;
  // Along a row shorter than this, reducing across the lanes takes longer than all the rest.
  int64_t short_row_elements = 0;
  bool fuse_reductions = true;
  // A vector holds a tile of two dimensions, so a vector kernel's axes are never joined.
  bool has_tiled_layouts = false;
};

FusionPolicy FusionPolicyFor(const Machine& machine);

// Gathers a graph's nodes into fusions.
Sequence Fuse(const Graph& graph, const ScalarValues& scalars, const FusionPolicy& policy);

}  // namespace tpuvp::compiler
