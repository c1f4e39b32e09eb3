#include "firmware/compiler/frontends/mosaic/rules/vector_rules.h"

#include <map>

#include "firmware/compiler/frontends/mosaic/rules/rule_table.h"
#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"

namespace tpuvp::compiler::mosaic {
namespace {

const VectorRule* RuleNamed(std::string_view name) {
  static const std::map<std::string_view, VectorRule> rules = [] {
    std::map<std::string_view, VectorRule> all;
    for (const auto list : {ArithmeticRules, ShapeRules}) {
      for (const VectorRule& rule : list()) all.emplace(rule.name, rule);
    }
    return all;
  }();
  const auto found = rules.find(name);
  return found == rules.end() ? nullptr : &found->second;
}

}  // namespace

std::optional<RuleKind> KindOfRule(std::string_view name) {
  const VectorRule* rule = RuleNamed(name);
  return rule != nullptr ? std::optional(rule->kind) : std::nullopt;
}

Value ApplyRule(const stablehlo::Op& op, const stablehlo::Module& module, GraphBuilder& builder,
                const Values& operands) {
  const VectorRule& rule = *RuleNamed(op.name);
  Tensors tensors;
  for (const Value operand : operands) tensors.emplace_back(builder, operand);
  const Call call(op, module, builder, std::move(tensors));
  call.Require(operands.size() >= rule.operands.least && operands.size() <= rule.operands.most,
               "it has the wrong number of operands");
  // These only permit shortcuts.
  for (const char* hint : {"fastmath", "overflowFlags", "isExact"}) call.Find(hint);
  const Tensor result = rule.build(call);
  call.RequireAllAttributesRead();
  RequireTypes(builder, "it gives", {result.type()}, stablehlo::LeavesOf(op.result_types));
  return result.value();
}

Value Reinterpreted(GraphBuilder& builder, Value value, ElementType element) {
  return Bitcast({builder, value}, element).value();
}

Value Selected(GraphBuilder& builder, Value condition, Value a, Value b) {
  return Select({builder, condition}, Tensor(builder, a), Tensor(builder, b)).value();
}

Value Summed(GraphBuilder& builder, Value a, Value b) {
  return (Tensor(builder, a) + Tensor(builder, b)).value();
}

// Each step is a bijection, so no two positions get the same bits.
Value HashedPositions(GraphBuilder& builder, const Shape& shape, Value first_key,
                      Value second_key) {
  // Odd numbers without a pattern, from the roots of 3 and 7.
  constexpr uint32_t kMultipliers[] = {0xbb67ae85, 0xa54ff53b};
  const auto mixed = [](const Tensor& x, uint32_t multiplier) {
    const Tensor product = x * static_cast<int32_t>(multiplier);
    return product ^ (product >> 16);
  };
  const Shape flat = {ElementCount(shape)};
  Tensor bits = Iota(builder, flat, 0);
  bits = mixed(bits + Broadcast({builder, first_key}, flat), kMultipliers[0]);
  bits = mixed(bits + Broadcast({builder, second_key}, flat), kMultipliers[1]);
  return Reshape(mixed(bits, kMultipliers[0]), shape).value();
}

}  // namespace tpuvp::compiler::mosaic
