#pragma once

#include <vector>

#include "models/arch/chip/topology.h"

namespace tpuvp::fleet {

// Inside a cube, copper joins the chips in a mesh. Each chip on a face has a fibre, and the fibres
// at one spot of two opposite faces go, from every cube, to one switch.
inline constexpr int kCubeSide = 4;
inline constexpr Coordinates kCube = {kCubeSide, kCubeSide, kCubeSide};
inline constexpr int kSpotsOnAFace = kCubeSide * kCubeSide;
inline constexpr int kSwitches = kTorusAxes * kSpotsOnAFace;
inline constexpr int kFibresOfACube = 2 * kSwitches;

bool IsWholeCubes(const Coordinates& shape);

// The forward face of one cube meets the backward face of another, or its own.
struct FaceJoin {
  int axis = 0;
  int from_cube = 0;
  int to_cube = 0;
};

// What makes a torus of that shape, in chips, of any cubes. They take their places in row-major
// order. A twisted shape has axes of k and 2k chips.
std::vector<FaceJoin> JoinsOf(const Coordinates& shape, bool twisted,
                              const std::vector<int>& cubes);

}  // namespace tpuvp::fleet
