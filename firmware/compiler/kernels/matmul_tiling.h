#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/kernels/halo.h"

namespace tpuvp::compiler {

// The four dimensions of a batched product. Each is a group of the fusion's axes.
enum MatmulDimension : uint8_t { kBatch, kM, kN, kK, kMatmulDimensions };

template <typename T>
using ByMatmulDimension = std::array<T, kMatmulDimensions>;

// A tensor that goes through a ring, unless it is used where it lies in VMEM.
struct MatmulTensor {
  Strided tensor;
  std::optional<Layout> staged;
  // If not 0, the vector unit takes each staged tile to a second ring, with f16 as bf16.
  double conversion_cycles_per_element = 0;
  // If set, this is what is loaded. The vector unit reads it as it is; else a copy unfolds it.
  std::optional<Halo> halo;
  // If there are any, these are loaded instead, and the conversion is the operand's producer.
  std::vector<MatmulTensor> sources;

  bool is_converted() const { return conversion_cycles_per_element > 0; }
  ElementType mxu_type() const {
    return tensor.type == ElementType::kF16 ? ElementType::kBf16 : tensor.type;
  }
};

struct MatmulProblem {
  std::vector<int64_t> extents;
  // Minor first.
  ByMatmulDimension<std::vector<int>> axes;
  MatmulTensor lhs;
  MatmulTensor rhs;
  int f32_passes = 1;
  // If not 0, a command sums no more than this, however deep the array.
  int64_t most_block_k = 0;
  Layout accumulator;
  std::vector<MatmulTensor> epilogue_inputs;
  MatmulTensor output;
  // 0 if the accumulator is stored as it is.
  double epilogue_cycles_per_element = 0;
  // If not, the MXUs wait while the vector unit converts or finishes a tile.
  bool overlaps_units = true;
  int cores = 1;
};

struct MatmulTiling {
  TileGrid grid;
  // One command's size.
  ByMatmulDimension<int64_t> block;
  double estimated_cycles = 0;
};

// The tiles that the cost model likes best. Along each dimension a tile has whole minor axes and a
// part of one more, so it flattens to a matrix even at the edges. Nothing if none fits VMEM.
std::optional<MatmulTiling> ChooseMatmulTiling(const MatmulProblem& problem,
                                               const Machine& machine);

}  // namespace tpuvp::compiler
