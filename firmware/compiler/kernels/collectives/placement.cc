#include "firmware/compiler/kernels/collectives/placement.h"

#include <algorithm>

namespace tpuvp::compiler {

Expr PartitionOf(const Expr& chip, const Topology& topology, std::string_view order) {
  if (std::is_sorted(order.begin(), order.end())) return chip;
  Expr partition = 0;
  for (const char letter : order) {
    const int axis = letter - 'x';
    Coordinates one_step = {};
    one_step[axis] = 1;
    const int length = topology.length(axis);
    partition = partition * length + chip / topology.ChipAt(one_step) % length;
  }
  return partition;
}

std::vector<int> PlacementOf(const Topology& topology, std::string_view order) {
  std::vector<int> placement(topology.chip_count());
  for (int chip = 0; chip < topology.chip_count(); ++chip) {
    placement[chip] = PartitionOf(chip, topology, order).constant().value();
  }
  if (std::is_sorted(placement.begin(), placement.end())) placement.clear();
  return placement;
}

}  // namespace tpuvp::compiler
