#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "firmware/compiler/backend/assembly.h"
#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp {
class Topology;
}  // namespace tpuvp

namespace tpuvp::compiler {

// Both throw InputError if the graph does not fit the chip.
Firmware CompileGraph(Graph graph, const ChipConfig& chip, const Topology& topology);
// What the passes have made of the graph once the one of this name has run.
std::string PrintPass(std::string_view name, Graph graph, const ChipConfig& chip,
                      const Topology& topology);

// In the order in which they run.
std::vector<std::string_view> PassNames();

}  // namespace tpuvp::compiler
