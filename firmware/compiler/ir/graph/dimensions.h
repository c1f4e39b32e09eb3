#pragma once

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

// In place of a dimension: the operand is the same all along it, or no slice of it will do.
inline constexpr int kUnused = -1;
inline constexpr int kEntangled = -2;

// The dimension of an operand whose slice gives a slice of this dimension of the node's results.
int OperandDimension(const Node& node, int operand, int dimension);

}  // namespace tpuvp::compiler
