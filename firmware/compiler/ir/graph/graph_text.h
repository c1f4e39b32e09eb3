#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

// "[2, 3]"
std::string ListText(const std::vector<int64_t>& numbers);
std::string ListText(const std::vector<int>& numbers);
// "%3", or "%3#1" for one of several results
std::string ValueText(Value value);
// "bf16[2, 3]"
std::string TypeText(const TensorType& type);
// "reduce [1]"
std::string OperationText(const Operation& operation);
// One node a line, as "%3 = v.fadd (%1, %2) : f32[8]".
std::string GraphText(const Graph& graph);

}  // namespace tpuvp::compiler
