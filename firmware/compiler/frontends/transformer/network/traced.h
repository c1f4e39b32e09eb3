#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler::transformer {

// From the gradient of a result, those of its operands. The graph drops any that nothing needs.
using Pullback = std::function<Tensors(const Tensor&)>;

// A tensor that remembers how it was made, for reverse-mode differentiation.
class Traced {
 public:
  explicit Traced(const Tensor& value, std::vector<Traced> operands = {}, Pullback pullback = {});

  const Tensor& value() const;
  // Given the gradient of this value. It must depend on each of the inputs.
  Tensors GradientsOf(const std::vector<Traced>& inputs, const Tensor& gradient) const;

 private:
  struct Step;

  void ListOperandsFirst(std::vector<const Step*>& steps) const;

  std::shared_ptr<const Step> step_;
};

}  // namespace tpuvp::compiler::transformer
