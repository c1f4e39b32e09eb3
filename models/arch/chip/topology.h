#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/chip/tables/ici.h"

namespace tpuvp {

inline constexpr int kTorusAxes = 3;
inline constexpr int kMaxAxisChips = 1024;
inline constexpr int kMaxChips = 32768;

// A chip's links, in the order x+, x-, y+, y-, z+, z-.
using Direction = int;
inline constexpr int kDirections = 2 * kTorusAxes;

constexpr Direction DirectionOf(int axis, bool forward) { return 2 * axis + (forward ? 0 : 1); }
constexpr int AxisOf(Direction direction) { return direction / 2; }
constexpr bool IsForward(Direction direction) { return direction % 2 == 0; }
constexpr Direction Opposite(Direction direction) { return direction ^ 1; }
// "x_plus", "z_minus"
std::string_view DirectionName(Direction direction);

using Coordinates = std::array<int, kTorusAxes>;
// The signed number of hops along each axis. They lead to the same chip in any order.
using Route = std::array<int16_t, kTorusAxes>;

// Reads "XxY[xZ]". Throws InputError if it is malformed or past the limits above.
std::vector<int> ParseShape(std::string_view text);
std::string FormatShape(const std::vector<int>& shape);

// How the chips of a slice are wired. They are numbered row-major, last axis fastest.
//
// An axis of length 1 has no links. One of length 2 that wraps joins its chips by two links. In a
// twisted torus every axis has k or 2k chips, and the wrap link of a short axis also moves k along
// each long one.
class Topology {
 public:
  // One chip.
  Topology() = default;
  // `shape` has up to three lengths. Throws InputError if such chips cannot be wired so.
  Topology(const std::vector<int>& shape, const IciConfig& ici);

  int chip_count() const { return lengths_[0] * lengths_[1] * lengths_[2]; }
  // With as many lengths as were given.
  std::vector<int> shape() const { return {lengths_.begin(), lengths_.begin() + rank_}; }
  // 1 for an axis that was not given.
  int length(int axis) const { return lengths_[axis]; }
  bool wraps(int axis) const { return wraps_[axis]; }
  bool twisted() const { return twist_ != 0; }

  Coordinates CoordinatesOf(int chip) const;
  int ChipAt(const Coordinates& coordinates) const;

  // None at the edge of a mesh.
  std::optional<int> Neighbour(int chip, Direction direction) const;
  // Whether the link would join the two ends of its axis.
  bool IsWrapLink(int chip, Direction direction) const;

  // Hops on a shortest path.
  int Distance(int from, int to) const;
  // Replaces `routes` with every route of that length.
  void ShortestRoutes(int from, int to, std::vector<Route>& routes) const;

 private:
  void ChooseWraps(const IciConfig& ici);
  void Twist();
  // Whether the axis is a short one of a twisted torus.
  bool Twists(int axis) const { return lengths_[axis] == twist_; }

  int rank_ = 2;
  Coordinates lengths_ = {1, 1, 1};
  std::array<bool, kTorusAxes> wraps_ = {};
  int twist_ = 0;  // k, or 0 for no twist.
};

}  // namespace tpuvp
