#pragma once

#include "firmware/compiler/kernels/matmul_tiling.h"

namespace tpuvp::compiler {

// Decides how an operand reaches the MXUs if a copy straight into their tile would read an element
// twice, pass a border, or move tiny rows: as a halo, which is then unfolded within VMEM (im2col).
// `rows` and `columns` are the axes of its matrices, and `batch` the others, each minor first.
std::optional<MatmulTensor> UnfoldedOperand(const Strided& tensor, const Layout& rows,
                                            const Layout& columns, const Layout& batch,
                                            const Fusion& fusion, const Machine& machine);

}  // namespace tpuvp::compiler
