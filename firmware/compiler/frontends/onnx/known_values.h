#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler::onnx {

// ONNX computes shapes with the operators that it uses on data. So every operator is lowered to the
// graph, and this evaluates the small parts of it that depend on neither arguments nor weights.
class KnownValues {
 public:
  // The elements in row-major order, if they are known.
  std::optional<std::vector<int64_t>> Integers(const Tensor& x);
  std::optional<std::vector<double>> Reals(const Tensor& x);
  // A constant in place of `x`, if it is known.
  Tensor Folded(const Tensor& x);

 private:
  using Lanes = std::vector<uint32_t>;

  // Null if it is not known.
  const Lanes* LanesOf(Value value);
  // Its operands are known.
  std::optional<Lanes> Evaluate(const Node& node) const;

  std::unordered_map<int, std::optional<Lanes>> by_node_;
  int64_t held_lanes_ = 0;
};

}  // namespace tpuvp::compiler::onnx
