#include "firmware/compiler/kernels/collectives/group_grid.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace tpuvp::compiler {
namespace {

// The way between a chip's cores is about ten times as fast as a link.
constexpr double kOnChipLoad = 0.05;

// A shard's place on a path through the slice, from `corner` on, that turns back at the end of
// each row.
int SnakeIndex(int shard, const Shards::Place& corner, const Shards& shards) {
  const Shards::Place at = shards.PlaceOf(shard);
  int index = 0;
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    const int length = shards.topology.length(axis);
    const int offset = at[axis] - corner[axis];
    index = index * length + (index % 2 == 0 ? offset : length - 1 - offset);
  }
  return index * shards.per_chip + at.back();
}

int LongestStep(const std::vector<int>& chips, const std::vector<int>& order,
                const Shards& shards) {
  int hops = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    hops = std::max(hops, shards.Hops(chips[order[i]], chips[order[(i + 1) % order.size()]]));
  }
  return hops;
}

// Indices into `chips`, in the order of a ring. A path whose ends are far apart is folded: the ring
// takes every other chip on its way out and the rest on its way back.
std::vector<int> RingOrder(const std::vector<int>& chips, const Shards& shards) {
  std::vector<int> path(chips.size());
  std::iota(path.begin(), path.end(), 0);
  // From their own corner, so that groups which are translations of each other turn the same way.
  Shards::Place corner = shards.PlaceOf(chips[0]);
  for (const int chip : chips) {
    const Shards::Place at = shards.PlaceOf(chip);
    for (int axis = 0; axis < kTorusAxes; ++axis) corner[axis] = std::min(corner[axis], at[axis]);
  }
  std::sort(path.begin(), path.end(), [&](int a, int b) {
    return SnakeIndex(chips[a], corner, shards) < SnakeIndex(chips[b], corner, shards);
  });
  std::vector<int> folded(path.size());
  for (size_t i = 0; i < path.size(); ++i) {
    folded[i % 2 == 0 ? i / 2 : path.size() - 1 - i / 2] = path[i];
  }
  return LongestStep(chips, folded, shards) < LongestStep(chips, path, shards) ? folded : path;
}

// Raises the ring's figures to those of one of its instances.
void Measure(const std::vector<int>& chips, const std::vector<int>& order, const Shards& shards,
             GridRing& ring) {
  const int hops = LongestStep(chips, order, shards);
  ring.ring_hops = std::max(ring.ring_hops, hops);
  if (hops == 0) {
    ring.ring_load = std::max(ring.ring_load, kOnChipLoad);
    ring.direct_load = std::max(ring.direct_load, kOnChipLoad);
    return;
  }
  // Unless the ring passes through both cores of a chip, the other core's takes the same links.
  const int rings = shards.Hops(chips[0], chips[1]) == 0 ? 1 : shards.per_chip;
  std::vector<Route> routes;
  shards.topology.ShortestRoutes(chips[0] / shards.per_chip, chips[1] / shards.per_chip, routes);
  const int sharing = rings * (ring.size == 2 && routes.size() == 1 ? std::max(hops, 2) : hops);
  ring.ring_load = std::max(ring.ring_load, sharing * (ring.size - 1) / (2.0 * ring.size));
  double all_hops = 0;
  for (const int chip : chips) {
    const int distance = shards.Hops(chips[order[0]], chip);
    ring.direct_hops = std::max(ring.direct_hops, distance);
    all_hops += distance;
  }
  ring.direct_load =
      std::max({ring.direct_load, ring.ring_load, shards.per_chip * all_hops / (2 * ring.size)});
}

// Empty unless each digit of a rank decides one coordinate.
std::vector<GridRing> RingsAlongAxes(const std::vector<int>& group, const Shards& shards) {
  std::vector<GridRing> rings;
  for (int axis = 0; axis <= kTorusAxes; ++axis) {
    const auto coordinate = [&](size_t rank) { return shards.PlaceOf(group[rank])[axis]; };
    std::set<int> seen;
    GridRing ring;
    for (size_t rank = 0; rank < group.size(); ++rank) {
      if (seen.insert(coordinate(rank)).second && seen.size() == 2) ring.stride = rank;
    }
    ring.size = seen.size();
    for (size_t rank = 0; rank < group.size(); ++rank) {
      if (coordinate(rank) != coordinate(rank / ring.stride % ring.size * ring.stride)) return {};
    }
    if (ring.size > 1) rings.push_back(ring);
  }
  std::sort(rings.begin(), rings.end(),
            [](const GridRing& a, const GridRing& b) { return a.stride < b.stride; });
  size_t stride = 1;
  for (const GridRing& ring : rings) {
    if (static_cast<size_t>(ring.stride) != stride) return {};
    stride *= ring.size;
  }
  return stride == group.size() ? rings : std::vector<GridRing>();
}

GroupGrid Arrange(const Groups& groups, std::vector<GridRing> rings, const Shards& shards,
                  bool ranks_matter) {
  GroupGrid grid = {static_cast<int>(groups[0].size()), std::move(rings)};
  for (const std::vector<int>& group : groups) {
    std::vector<int> ranks(group.size());
    for (GridRing& ring : grid.rings) {
      std::vector<int> chips(ring.size);
      for (int digit = 0; digit < ring.size; ++digit) chips[digit] = group[digit * ring.stride];
      const std::vector<int> order = RingOrder(chips, shards);
      Measure(chips, order, shards, ring);
      for (int place = 0; place < grid.group_size; ++place) {
        ranks[place] += order[place / ring.stride % ring.size] * ring.stride;
      }
    }
    for (const int rank : ranks) grid.chips.push_back(group[rank]);
    if (ranks_matter) grid.ranks.insert(grid.ranks.end(), ranks.begin(), ranks.end());
  }
  return grid;
}

}  // namespace

Shards::Place Shards::PlaceOf(int shard) const {
  const auto [x, y, z] = topology.CoordinatesOf(shard / per_chip);
  return {x, y, z, shard % per_chip};
}

double AllToAllLoad(const std::vector<int>& group, const Shards& shards) {
  const Shards::Place own = shards.PlaceOf(group[0]);
  double load = kOnChipLoad;
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    const int length = shards.topology.length(axis);
    double hops = 0;
    for (const int shard : group) {
      const int apart = std::abs(shards.PlaceOf(shard)[axis] - own[axis]);
      hops += shards.topology.wraps(axis) ? std::min(apart, length - apart) : apart;
    }
    load = std::max(load, shards.per_chip * hops / (2 * group.size()));
  }
  return load;
}

GroupGrid GridAsListed(const Groups& groups) {
  const int size = static_cast<int>(groups[0].size());
  GroupGrid grid = {size, {{size}}};
  for (const std::vector<int>& group : groups) {
    grid.chips.insert(grid.chips.end(), group.begin(), group.end());
  }
  return grid;
}

std::vector<GroupGrid> GridsOf(Groups groups, const Shards& shards, bool ranks_matter) {
  if (!ranks_matter) {
    for (std::vector<int>& group : groups) std::sort(group.begin(), group.end());
  }
  std::vector<GroupGrid> grids;
  const std::vector<GridRing> rings = RingsAlongAxes(groups[0], shards);
  if (rings.size() > 1) grids.push_back(Arrange(groups, rings, shards, ranks_matter));
  grids.push_back(Arrange(groups, {{static_cast<int>(groups[0].size())}}, shards, ranks_matter));
  return grids;
}

}  // namespace tpuvp::compiler
