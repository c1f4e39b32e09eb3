#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/arch/isa/queues.h"
#include "models/arch/numerics/element_type.h"

namespace tpuvp {

// A set of bytes: a run of contiguous ones, repeated over some axes. It says nothing of the order
// in which they are visited, so it can be kept in one form: strides ascend, each is longer than
// the run, and axes that follow on from each other are joined.
struct ByteSet {
  struct Axis {
    uint64_t count;
    uint64_t stride;
  };
  // Those of a vector tile, and a gather's index.
  static constexpr int kMaxAxes = 7;

  uint64_t address = 0;  // The lowest.
  uint64_t run_bytes = 0;
  int rank = 0;
  std::array<Axis, kMaxAxes> axes{};

  // One past the highest address.
  uint64_t end() const {
    uint64_t last = address + run_bytes;
    for (int axis = 0; axis < rank; ++axis) last += (axes[axis].count - 1) * axes[axis].stride;
    return last;
  }
  bool operator==(const ByteSet& other) const;
};

// Brings a strided view, with strides of any sign and order, into that form.
class ByteSetBuilder {
 public:
  ByteSetBuilder(uint64_t address, uint64_t run_bytes);
  ByteSetBuilder& Repeat(uint64_t count, int64_t stride);
  // False if the set is empty, or too wide for any memory.
  bool Build(ByteSet& set);

 private:
  ByteSet set_;
  bool valid_;
};

// Bytes that a command reads or writes.
struct Footprint {
  ByteSet bytes;
  bool is_write = false;
  // A gather or a scatter touches only some of them; which ones depends on its indices.
  bool is_indexed = false;
  // Whose memory they are in.
  Peer peer = kThisCore;
  // Of the elements; a copy has kU8.
  ElementType type = ElementType::kU8;
};

struct VectorShape {
  int lanes = 1;
  int sublanes = 1;
};

// With these bytes, unless they are none.
void AppendFootprint(ByteSetBuilder bytes, Footprint footprint, std::vector<Footprint>& footprints);

}  // namespace tpuvp
