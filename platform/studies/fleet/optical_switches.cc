#include "platform/studies/fleet/optical_switches.h"

#include <algorithm>

namespace tpuvp::fleet {

bool IsWholeCubes(const Coordinates& shape) {
  return std::all_of(shape.begin(), shape.end(), [](int chips) { return chips % kCubeSide == 0; });
}

// A twist moves by whole cubes, so a fibre still arrives at the spot of the face that it left.
std::vector<FaceJoin> JoinsOf(const Coordinates& shape, bool twisted,
                              const std::vector<int>& cubes) {
  const Coordinates grid = {shape[0] / kCubeSide, shape[1] / kCubeSide, shape[2] / kCubeSide};
  const int longest = *std::max_element(grid.begin(), grid.end());
  std::vector<FaceJoin> joins;
  for (int place = 0; place < static_cast<int>(cubes.size()); ++place) {
    for (int axis = 0; axis < kTorusAxes; ++axis) {
      Coordinates next = {place / grid[2] / grid[1], place / grid[2] % grid[1], place % grid[2]};
      next[axis] = (next[axis] + 1) % grid[axis];
      const bool shifts = twisted && next[axis] == 0 && grid[axis] < longest;
      for (int other = 0; other < kTorusAxes; ++other) {
        if (shifts && grid[other] == longest) next[other] = (next[other] + longest / 2) % longest;
      }
      joins.push_back(
          {axis, cubes[place], cubes[(next[0] * grid[1] + next[1]) * grid[2] + next[2]]});
    }
  }
  return joins;
}

}  // namespace tpuvp::fleet
