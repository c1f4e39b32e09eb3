#include "firmware/compiler/kernels/tile_grid.h"

#include <algorithm>
#include <limits>

#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr int64_t kSlotAlignmentBytes = 64;

std::pair<int64_t, int64_t> RunAndPitchBytes(const std::vector<int64_t>& tile,
                                             const Strided& tensor, const Layout& layout) {
  int64_t run_bytes = BytesOf(tensor.type);
  for (const int axis : layout) {
    if (tile[axis] == 1) continue;
    const int64_t stride = tensor.view.strides[axis];
    if (stride != run_bytes) return {run_bytes, std::abs(stride)};
    run_bytes *= tile[axis];
  }
  return {run_bytes, std::numeric_limits<int64_t>::max()};
}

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
  return RingBytes(layout, TileBytes(layout, type));
}

int64_t TileGrid::RingBytes(const Layout& layout, int64_t tile_bytes) const {
  const bool changes = std::any_of(layout.begin(), layout.end(),
                                   [this](int axis) { return tile[axis] < extents[axis]; });
  return RoundUp(tile_bytes, kSlotAlignmentBytes) * (changes ? 2 : 1);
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

int64_t TileGrid::RunBytes(const Strided& tensor, const Layout& layout) const {
  return RunAndPitchBytes(tile, tensor, layout).first;
}

double TileGrid::CopyCycles(const Machine& machine, const Strided& tensor, const Layout& layout,
                            int busy_cores) const {
  const auto [run_bytes, pitch_bytes] = RunAndPitchBytes(tile, tensor, layout);
  return machine.CopyCycles(tensor.space, TileBytes(layout, tensor.type), run_bytes, pitch_bytes,
                            busy_cores);
}

int64_t BalancedTile(int64_t extent, int64_t parts, int64_t unit) {
  const int64_t tile = CeilDiv(extent, parts);
  return tile > unit ? std::min(extent, RoundUp(tile, unit)) : tile;
}

}  // namespace tpuvp::compiler
