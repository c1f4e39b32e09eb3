#pragma once

#include <cstdint>
#include <vector>

#include "firmware/compiler/kernels/emitter.h"

namespace tpuvp::compiler {

// Two slots hide a tile's way from its copy's start to the end of its compute once in two steps. So
// a step takes half of that, and a margin since steps are not all alike.
inline constexpr double kRoundTripShare = 0.55;

// The axes of a dense tile in VMEM, minor first.
using Layout = std::vector<int>;

// A fusion's axes cut into tiles, which a kernel takes one after another.
struct TileGrid {
  std::vector<int64_t> extents;
  std::vector<int64_t> tile;
  // Every axis, from the one whose tile changes most often.
  std::vector<int> order;

  int64_t TilesAlong(int axis) const { return (extents[axis] + tile[axis] - 1) / tile[axis]; }
  int64_t Tiles() const;
  // For how many tiles in a row an operand with these axes stays the same.
  int64_t Period(const Layout& layout) const;
  // Those along which a tile is longer than 1.
  Layout TiledAxes(Layout layout) const;
  int64_t TileBytes(const Layout& layout, ElementType type) const;
  // With the second slot that it needs if it ever changes.
  int64_t RingBytes(const Layout& layout, ElementType type) const;
  int64_t RingBytes(const Layout& layout, int64_t tile_bytes) const;
  std::vector<int64_t> DenseStrides(const Layout& layout, ElementType type) const;
  // How much of a tile is contiguous both in the tensor and in the layout.
  int64_t RunBytes(const Strided& tensor, const Layout& layout) const;
  // For one tile of a tensor, to or from VMEM.
  double CopyCycles(const Machine& machine, const Strided& tensor, const Layout& layout,
                    int busy_cores) const;
};

// The size of each of `parts` nearly equal tiles, as a multiple of `unit` if it is larger than
// that.
int64_t BalancedTile(int64_t extent, int64_t parts, int64_t unit);

}  // namespace tpuvp::compiler
