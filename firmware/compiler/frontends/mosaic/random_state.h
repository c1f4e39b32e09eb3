#pragma once

#include "firmware/compiler/frontends/mosaic/value_table.h"

namespace tpuvp::compiler::mosaic {

// Stands in for a TPU's hardware generator, whose algorithm JAX leaves unspecified. The scalar core
// holds 64 bits of state, and each draw hashes the positions of its vector with keys from that.
class RandomState {
 public:
  // The state starts here, so that it lasts from one step of the grid to the next.
  RandomState(KernelWriter& writer, ValueTable& values)
      : writer_(writer), values_(values), state_(writer.NewVariable(0)) {}

  // Returns false if the operation neither seeds nor draws.
  bool Run(const Op& op);

 private:
  void Seed(const Op& op);
  void Draw(const Op& op);
  void Stir(const Expr& addend);
  // 32 bits, as a lane holds them.
  Expr NextKey();

  KernelWriter& writer_;
  ValueTable& values_;
  Variable state_;
};

}  // namespace tpuvp::compiler::mosaic
