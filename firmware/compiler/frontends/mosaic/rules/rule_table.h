#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "firmware/compiler/frontends/mosaic/rules/vector_rules.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"

namespace tpuvp::compiler::mosaic {

using stablehlo::Call;

struct VectorRule {
  std::string_view name;
  RuleKind kind;
  stablehlo::Count operands;
  std::function<Tensor(const Call&)> build;
};

// Those of `arith` and `math`.
std::vector<VectorRule> ArithmeticRules();
// Those that move, reduce or multiply whole vectors.
std::vector<VectorRule> ShapeRules();

}  // namespace tpuvp::compiler::mosaic
