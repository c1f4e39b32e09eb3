#pragma once

#include <optional>

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler {

// As in chlo.ragged_dot. Group sizes cut one dimension of lhs into consecutive runs. That is
//  - a free dimension, and each run meets its own slice of rhs: [m, k] x [g, k, n] -> [m, n];
//  - a contracted one, and each run has its own result: [k, m] x [k, n] -> [g, m, n]; or
//  - a batch dimension, and then the groups change nothing.
struct RaggedDimensions {
  op::Dot dot;
  int lhs_ragged = 0;
  // In the first case alone.
  std::optional<int> rhs_group;
};

// A mixture of experts' matmul: rows [m, k], sorted by expert, by weights [g, k, n].
inline RaggedDimensions GroupedRows(int f32_passes) {
  return {{{}, {}, {1}, {1}, f32_passes}, 0, 0};
}

// Positions after the last group give zeros, and an empty group's slice of rhs is never read.
// Groups of constant sizes are multiplied exactly; the others in tiles, whose last one is padded.
Tensor RaggedDot(const Tensor& lhs, const Tensor& rhs, const Tensor& group_sizes,
                 const RaggedDimensions& dimensions, ElementType result);

}  // namespace tpuvp::compiler
