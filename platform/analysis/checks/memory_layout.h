#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/arch/program/mesh.h"
#include "models/arch/program/program_image.h"
#include "models/kernel/observer.h"
#include "platform/analysis/checks/byte_overlap.h"

namespace tpuvp {

// A tensor, a buffer or an allocation.
struct Extent {
  std::string description;  // "tensor 'x'"
  ByteRange range;
};

// Where an ELF says that things lie.
class MemoryLayout {
 public:
  MemoryLayout(const ProgramImage& program, int chip_count);

  const ScalarBounds& scalar_bounds() const { return scalar_bounds_; }
  // The tensor or buffer in which the bytes start, if they end beyond it. Otherwise null.
  const Extent* OverrunBy(const ByteSet& bytes) const;

  struct Result {
    const TensorDeclaration* tensor;
    int chip;
    ByteSet bytes;
  };
  // What the host will read of each result.
  std::vector<Result> Results() const;

 private:
  std::optional<ByteSet> BytesOfShard(const TensorDeclaration& tensor) const;

  const ProgramImage& program_;
  Mesh mesh_;
  ScalarBounds scalar_bounds_;
  // By their first address. They may overlap, as a result does an argument that it replaces; so
  // each is paired with whichever one reaches furthest of those up to it.
  std::vector<Extent> extents_;
  std::vector<size_t> furthest_;
  // Of tensors that no linker placed. Assembly may lay them end to end, to copy them as one.
  std::set<uint64_t> ends_placed_by_hand_;
};

}  // namespace tpuvp
