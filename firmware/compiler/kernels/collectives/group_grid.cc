#include "firmware/compiler/kernels/collectives/group_grid.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace tpuvp::compiler {
namespace {

// A chip's place on a path through the whole slice that turns back at the end of each row.
int SnakeIndex(int chip, const Topology& topology) {
  const Coordinates at = topology.CoordinatesOf(chip);
  int index = 0;
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    const int length = topology.length(axis);
    index = index * length + (index % 2 == 0 ? at[axis] : length - 1 - at[axis]);
  }
  return index;
}

int LongestStep(const std::vector<int>& chips, const std::vector<int>& order,
                const Topology& topology) {
  int hops = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    hops = std::max(hops, topology.Distance(chips[order[i]], chips[order[(i + 1) % order.size()]]));
  }
  return hops;
}

// Indices into `chips`, in the order of a ring. A path whose ends are far apart is folded: the ring
// takes every other chip on its way out and the rest on its way back.
std::vector<int> RingOrder(const std::vector<int>& chips, const Topology& topology) {
  std::vector<int> path(chips.size());
  std::iota(path.begin(), path.end(), 0);
  std::sort(path.begin(), path.end(), [&](int a, int b) {
    return SnakeIndex(chips[a], topology) < SnakeIndex(chips[b], topology);
  });
  std::vector<int> folded(path.size());
  for (size_t i = 0; i < path.size(); ++i) {
    folded[i % 2 == 0 ? i / 2 : path.size() - 1 - i / 2] = path[i];
  }
  return LongestStep(chips, folded, topology) < LongestStep(chips, path, topology) ? folded : path;
}

// Raises the ring's figures to those of one of its instances.
void Measure(const std::vector<int>& chips, const std::vector<int>& order, const Topology& topology,
             GridRing& ring) {
  const int hops = LongestStep(chips, order, topology);
  ring.ring_hops = std::max(ring.ring_hops, hops);
  std::vector<Route> routes;
  topology.ShortestRoutes(chips[0], chips[1], routes);
  const int sharing = ring.size == 2 && routes.size() == 1 ? std::max(hops, 2) : hops;
  ring.ring_load = std::max(ring.ring_load, sharing * (ring.size - 1) / (2.0 * ring.size));
  double all_hops = 0;
  for (const int chip : chips) {
    const int distance = topology.Distance(chips[order[0]], chip);
    ring.direct_hops = std::max(ring.direct_hops, distance);
    all_hops += distance;
  }
  ring.direct_load = std::max({ring.direct_load, ring.ring_load, all_hops / (2 * ring.size)});
}

// Empty unless each digit of a rank decides one coordinate.
std::vector<GridRing> RingsAlongAxes(const std::vector<int>& group, const Topology& topology) {
  std::vector<GridRing> rings;
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    const auto coordinate = [&](size_t rank) { return topology.CoordinatesOf(group[rank])[axis]; };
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

GroupGrid Arrange(const Groups& groups, std::vector<GridRing> rings, const Topology& topology,
                  bool ranks_matter) {
  GroupGrid grid = {static_cast<int>(groups[0].size()), std::move(rings)};
  for (const std::vector<int>& group : groups) {
    std::vector<int> ranks(group.size());
    for (GridRing& ring : grid.rings) {
      std::vector<int> chips(ring.size);
      for (int digit = 0; digit < ring.size; ++digit) chips[digit] = group[digit * ring.stride];
      const std::vector<int> order = RingOrder(chips, topology);
      Measure(chips, order, topology, ring);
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

GroupGrid GridAsListed(const Groups& groups) {
  const int size = static_cast<int>(groups[0].size());
  GroupGrid grid = {size, {{size}}};
  for (const std::vector<int>& group : groups) {
    grid.chips.insert(grid.chips.end(), group.begin(), group.end());
  }
  return grid;
}

std::vector<GroupGrid> GridsOf(Groups groups, const Topology& topology, bool ranks_matter) {
  if (!ranks_matter) {
    for (std::vector<int>& group : groups) std::sort(group.begin(), group.end());
  }
  std::vector<GroupGrid> grids;
  const std::vector<GridRing> rings = RingsAlongAxes(groups[0], topology);
  if (rings.size() > 1) grids.push_back(Arrange(groups, rings, topology, ranks_matter));
  grids.push_back(Arrange(groups, {{static_cast<int>(groups[0].size())}}, topology, ranks_matter));
  return grids;
}

}  // namespace tpuvp::compiler
