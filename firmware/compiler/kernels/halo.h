#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/kernels/tile_grid.h"

namespace tpuvp::compiler {

// The box of a tensor that one tile reads, as it lies in VMEM: in the tensor's own order, with each
// element once however many windows share it, and with the fill wherever it passes a border.
class Halo {
 public:
  // `extents` are those of the fusion's axes.
  Halo(Strided tensor, const std::vector<int64_t>& extents);

  // The halo of a tensor that the vector unit can neither read in place nor load as a dense tile.
  static std::optional<Halo> IfNeeded(const Strided& tensor, const std::vector<int64_t>& extents);

  const Strided& tensor() const { return tensor_; }
  // Those that it changes along.
  Layout Axes() const;
  // Whether tiles that are neighbours along an axis share elements.
  bool OverlapsAlong(int axis) const;

  // The box's dimensions count from the minor one.
  std::optional<int> DimensionOf(int axis) const;
  template <typename Size>
  std::vector<Size> Lengths(const std::vector<Size>& tile) const {
    std::vector<Size> lengths;
    lengths.reserve(dimensions_.size());
    for (const Dimension& dimension : dimensions_) lengths.push_back(dimension.Length(tile));
    return lengths;
  }
  Halo WithMinor(int dimension) const;

  int64_t TileBytes(const std::vector<int64_t>& tile) const;
  // With the second slot that it needs if it ever changes.
  int64_t RingBytes(const TileGrid& grid) const;
  // Where a tile finds its elements in the box, by axis.
  Strided InVmem(const std::vector<int64_t>& tile) const;
  double CopyCycles(const Machine& machine, const std::vector<int64_t>& tile, int busy_cores) const;
  // For the tile that has this start and extent.
  Copy CopyTo(const View& slot, const std::vector<int64_t>& tile, const std::vector<Expr>& start,
              const std::vector<Expr>& extent) const;

 private:
  // Axes that run through the same elements, as a window's place and its tap do.
  struct Dimension {
    struct Term {
      int axis;
      int64_t step;
    };
    int64_t stride_bytes = 0;
    std::vector<Term> terms;
    // With a border, origin + the sum of the terms is inside the tensor from 0 up to `size`.
    std::optional<int64_t> size;
    int64_t origin = 0;

    template <typename Size>
    Size Length(const std::vector<Size>& extents) const {
      Size length = 1;
      for (const auto& [axis, step] : terms) length = length + (extents[axis] - 1) * step;
      return length;
    }
    void Rescale(int64_t stride);
  };

  // Whether the box is more than a dense tile: it has overlaps, gaps or a border.
  bool HasWindows() const;
  void AddBorder(const Border& border);
  void AddAxis(int axis, const std::vector<int64_t>& extents);

  Strided tensor_;
  std::vector<Dimension> dimensions_;  // Minor first.
};

}  // namespace tpuvp::compiler
