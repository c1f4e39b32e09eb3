#pragma once

#include <string_view>
#include <vector>

#include "firmware/compiler/ir/tile/expr.h"
#include "models/arch/chip/topology.h"

namespace tpuvp::compiler {

// Partition ids count through the axes of the torus in `order`, such as "zxy", the last fastest.

Expr PartitionOf(const Expr& chip, const Topology& topology, std::string_view order);
// As Manifest::placement.
std::vector<int> PlacementOf(const Topology& topology, std::string_view order);

}  // namespace tpuvp::compiler
