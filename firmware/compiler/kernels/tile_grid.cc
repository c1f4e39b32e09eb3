#include "firmware/compiler/kernels/tile_grid.h"

#include <algorithm>
#include <limits>

#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr int64_t kSlotAlignmentBytes = 64;

}  // namespace

int64_t TileGrid::Tiles() const { return Period({}); }

int64_t TileGrid::Period(const Layout& layout) const {
  int64_t period = 1;
  for (const int axis : order) {
    if (tile[axis] == extents[axis]) continue;
    if (std::find(layout.begin(), layout.end(), axis) != layout.end()) break;
    period *= TilesAlong(axis);
  }
  return period;
}

Layout TileGrid::TiledAxes(Layout layout) const {
  layout.erase(
      std::remove_if(layout.begin(), layout.end(), [this](int axis) { return tile[axis] == 1; }),
      layout.end());
  return layout;
}

int64_t TileGrid::TileBytes(const Layout& layout, ElementType type) const {
  int64_t bytes = BytesOf(type);
  for (const int axis : layout) bytes *= tile[axis];
  return bytes;
}

int64_t TileGrid::RingBytes(const Layout& layout, ElementType type) const {
  const bool changes = std::any_of(layout.begin(), layout.end(),
                                   [this](int axis) { return tile[axis] < extents[axis]; });
  return RoundUp(TileBytes(layout, type), kSlotAlignmentBytes) * (changes ? 2 : 1);
}

std::vector<int64_t> TileGrid::DenseStrides(const Layout& layout, ElementType type) const {
  std::vector<int64_t> strides(extents.size());
  int64_t stride = BytesOf(type);
  for (const int axis : layout) {
    strides[axis] = stride;
    stride *= tile[axis];
  }
  return strides;
}

double TileGrid::CopyCycles(const Machine& machine, const Strided& tensor, const Layout& layout,
                            int busy_cores) const {
  int64_t run_bytes = BytesOf(tensor.type);
  int64_t pitch_bytes = std::numeric_limits<int64_t>::max();
  for (const int axis : layout) {
    if (tile[axis] == 1) continue;
    if (tensor.view.strides[axis] != run_bytes) {
      pitch_bytes = std::abs(tensor.view.strides[axis]);
      break;
    }
    run_bytes *= tile[axis];
  }
  return machine.CopyCycles(tensor.space, TileBytes(layout, tensor.type), run_bytes, pitch_bytes,
                            busy_cores);
}

int64_t BalancedTile(int64_t extent, int64_t parts, int64_t unit) {
  const int64_t tile = CeilDiv(extent, parts);
  return tile > unit ? std::min(extent, RoundUp(tile, unit)) : tile;
}

}  // namespace tpuvp::compiler
