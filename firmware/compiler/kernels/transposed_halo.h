#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/kernels/pipeline.h"

namespace tpuvp::compiler {

// A halo that the vector unit transposes within VMEM, so that a chosen axis can lie across the
// lanes. Every tap of a window then loads whole vectors, where each would have gathered its own.
class TransposedHalo {
 public:
  // Nothing if the tensor stays the same along the axis, or has it minor already.
  static std::optional<TransposedHalo> IfNeeded(const Strided& tensor,
                                                const std::vector<int64_t>& extents, int lane_axis);

  // As it is loaded.
  const Halo& halo() const { return halo_; }
  // Where a tile finds its elements afterwards, by axis.
  View InVmem(const std::vector<int64_t>& tile) const { return transposed_.InVmem(tile).view; }
  int64_t Cycles(const Machine& machine, const std::vector<int64_t>& tile) const;
  // The stage before loads the halo, and `stage` starts by transposing it.
  Vector::Operand Read(Pipeline& pipeline, Emitter& emitter, const std::vector<int64_t>& tile,
                       int stage) const;

 private:
  TransposedHalo(Halo halo, int dimension)
      : halo_(std::move(halo)), dimension_(dimension), transposed_(halo_.WithMinor(dimension)) {}

  // Both have the axes of the box as it is loaded.
  Fusion CopyFusion(const std::vector<int64_t>& tile) const;
  std::vector<Vector::Operand> CopyOperands(const std::vector<int64_t>& tile, View from,
                                            View to) const;

  Halo halo_;
  int dimension_;
  Halo transposed_;
};

}  // namespace tpuvp::compiler
