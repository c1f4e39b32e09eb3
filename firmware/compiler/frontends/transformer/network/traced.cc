#include "firmware/compiler/frontends/transformer/network/traced.h"

#include <algorithm>
#include <map>

#include "firmware/compiler/frontends/tensor/arithmetic.h"

namespace tpuvp::compiler::transformer {

struct Traced::Step {
  Tensor value;
  std::vector<Traced> operands;
  Pullback pullback;
};

Traced::Traced(const Tensor& value, std::vector<Traced> operands, Pullback pullback)
    : step_(std::make_shared<const Step>(Step{value, std::move(operands), std::move(pullback)})) {}

const Tensor& Traced::value() const { return step_->value; }

void Traced::ListOperandsFirst(std::vector<const Step*>& steps) const {
  if (std::count(steps.begin(), steps.end(), step_.get()) != 0) return;
  for (const Traced& operand : step_->operands) operand.ListOperandsFirst(steps);
  steps.push_back(step_.get());
}

Tensors Traced::GradientsOf(const std::vector<Traced>& inputs, const Tensor& gradient) const {
  std::vector<const Step*> steps;
  ListOperandsFirst(steps);
  std::reverse(steps.begin(), steps.end());
  std::map<const Step*, Tensor> gradients;
  gradients.emplace(step_.get(), gradient);
  for (const Step* step : steps) {
    if (step->operands.empty()) continue;
    const Tensors parts = step->pullback(gradients.at(step));
    for (size_t i = 0; i < step->operands.size(); ++i) {
      const auto [sum, is_first] = gradients.emplace(step->operands[i].step_.get(), parts[i]);
      if (!is_first) sum->second = parts[i] + sum->second;
    }
  }
  Tensors wanted;
  for (const Traced& input : inputs) wanted.push_back(gradients.at(input.step_.get()));
  return wanted;
}

}  // namespace tpuvp::compiler::transformer
