#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

// Batches of real or complex matrices, in a tensor's last two dimensions. The work is in f32, and
// mostly matmuls at full precision. Only one triangle of a matrix is read.

namespace tpuvp::compiler {

enum class Triangle { kLower, kUpper };

struct TriangularSystem {
  enum class Side { kLeft, kRight };
  enum class Operator { kPlain, kTransposed, kAdjoint };

  Triangle triangle = Triangle::kLower;
  Side side = Side::kLeft;
  Operator of_a = Operator::kPlain;
  bool has_unit_diagonal = false;
};

// The x of op(a) x = b, or of x op(a) = b on the right side.
Tensor TriangularSolve(const Tensor& a, const Tensor& b, const TriangularSystem& system);

// The L of a = L L^H, or the U of a = U^H U, with zeros in its other triangle. If a matrix is not
// positive definite, its factor is NaN.
Tensor Cholesky(const Tensor& a, Triangle triangle);

}  // namespace tpuvp::compiler
