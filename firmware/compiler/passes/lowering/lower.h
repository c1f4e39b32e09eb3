#pragma once

#include <string>

#include "firmware/compiler/ir/graph/graph.h"
#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp {
struct ChipConfig;
class Topology;
}  // namespace tpuvp

namespace tpuvp::compiler {

Limits LimitsOf(const ChipConfig& chip, int chips);

struct LoweringOptions {
  // Without it, VMEM holds only each kernel's own tiles, which always fit.
  bool keep_tensors_in_vmem = true;
  // If set, receives the fusions as text.
  std::string* fusions_dump = nullptr;
};

// graph -> fusions -> tile IR.
Program Lower(const Graph& graph, const ChipConfig& chip, const Topology& topology,
              const LoweringOptions& options);

}  // namespace tpuvp::compiler
