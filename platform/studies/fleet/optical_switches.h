#pragma once

#include <optional>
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

// The switch of a chip's fibre along that axis, by the chip's position in its cube.
int SwitchOf(int axis, const Coordinates& in_cube);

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

// The mirrors of a pod's switches.
class OpticalSwitches {
 public:
  explicit OpticalSwitches(int cubes);

  // Sets a circuit in each switch of the axis. Throws std::logic_error if a port is in use.
  void Connect(const FaceJoin& join);
  void Disconnect(const FaceJoin& join);

  // The cube at whose opposite face light from this face of `cube` arrives.
  std::optional<int> FarCube(int optical_switch, int cube, bool forward) const;

 private:
  size_t PortOf(int optical_switch, int cube, bool forward) const;

  int cubes_;
  std::vector<std::optional<int>> far_cubes_;  // By port.
};

}  // namespace tpuvp::fleet
