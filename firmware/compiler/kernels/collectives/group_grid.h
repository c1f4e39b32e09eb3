#pragma once

#include <array>
#include <vector>

#include "models/arch/chip/topology.h"

namespace tpuvp::compiler {

// The members of collectives: chips, or their cores if each has a partition of its own.
struct Shards {
  // The last coordinate is the core.
  using Place = std::array<int, kTorusAxes + 1>;

  const Topology& topology;
  int per_chip = 1;

  int count() const { return topology.chip_count() * per_chip; }
  Place PlaceOf(int shard) const;
  int Hops(int from, int to) const { return topology.Distance(from / per_chip, to / per_chip); }
};

// Shards, in the order of their ranks. All groups have one size.
using Groups = std::vector<std::vector<int>>;

// One dimension of a grid. Loads are the most that any link carries, for each byte of a chip's
// data.
struct GridRing {
  int size = 1;
  // Of its digit, in places and in ranks alike.
  int stride = 1;
  // When data goes from neighbour to neighbour, both ways round. No hops join a chip's cores.
  int ring_hops = 0;
  double ring_load = 0;
  // When each part goes straight to its chip.
  int direct_hops = 0;
  double direct_load = 0;
};

// Every group as a product of rings. A member's place is its group's number times the size of a
// group, plus its position on each ring times that ring's stride. Each digit of its rank depends on
// its position on that ring alone.
struct GroupGrid {
  int group_size = 1;
  std::vector<GridRing> rings;
  // By place.
  std::vector<int> chips;
  // By place. Empty if ranks do not matter, or follow places.
  std::vector<int> ranks;
};

// Places follow ranks, on one ring.
GroupGrid GridAsListed(const Groups& groups);

// The most that a link carries in an all-to-all, roughly, for each byte of a shard's data.
double AllToAllLoad(const std::vector<int>& group, const Shards& shards);

// The grids worth trying: a ring for each axis, if the groups are boxes whose ranks follow the
// axes, and one ring through all of a group.
std::vector<GroupGrid> GridsOf(Groups groups, const Shards& shards, bool ranks_matter);

}  // namespace tpuvp::compiler
