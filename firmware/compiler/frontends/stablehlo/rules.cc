#include "firmware/compiler/frontends/stablehlo/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/tensor/conversion.h"

namespace tpuvp::compiler::stablehlo {
namespace {

// Labels, promises and hints, which cannot make a result wrong if they are ignored.
constexpr std::string_view kHints[] = {
    "allow_imprecise_accumulation",
    "accumulation_type",
    "api_version",
    "backend_config",
    "called_computations",
    "debug_name",
    "device",
    "frontend_attributes",
    "has_side_effect",
    "indices_are_sorted",
    "is_stable",
    "label",
    "layout",
    "lhs_component_count",
    "metadata",
    "minor_to_major",
    "name",
    "op_name",
    "op_type",
    "operand_layouts",
    "output_operand_aliases",
    "result_accuracy",
    "result_layout",
    "result_layouts",
    "rhs_component_count",
    "source_layout",
    "unique_indices",
    "xla_shape",
};

// Other dialects' names for an operation.
constexpr std::pair<std::string_view, std::string_view> kSynonyms[] = {
    {"arith.constant", "constant"}, {"sdy.constant", "constant"}, {"tf.Const", "constant"},
    {"tosa.const", "constant"},     {"tensor.cast", "copy"},
};

struct Refusal {
  std::string_view name;
  std::string_view advice;
};

constexpr std::string_view kNoHost =
    "the chip cannot talk to its host; remove callbacks and prints";
constexpr std::string_view kStaticOnly = "export the model with static shapes";
constexpr Refusal kRefusals[] = {
    {"infeed", kNoHost},
    {"outfeed", kNoHost},
    {"send", kNoHost},
    {"recv", kNoHost},
    {"dynamic_conv", kStaticOnly},
    {"dynamic_gather", kStaticOnly},
    {"dynamic_pad", kStaticOnly},
    {"real_dynamic_slice", kStaticOnly},
    {"set_dimension_size", kStaticOnly},
    {"rng", "it has no key; use jax.random"},
};

std::map<std::string_view, Rule> RulesByName(std::initializer_list<std::vector<Rule> (*)()> lists) {
  std::map<std::string_view, Rule> all;
  for (const auto list : lists) {
    for (const Rule& rule : list()) all.emplace(rule.name, rule);
  }
  return all;
}

const Rule& RuleFor(std::string_view name, const Call& call) {
  static const std::map<std::string_view, Rule> rules =
      RulesByName({ElementwiseRules, BroadcastingRules, LayoutRules, MatmulRules, ReductionRules,
                   ControlRules, CollectiveRules});
  static const std::map<std::string_view, Rule> on_complex = RulesByName({ComplexFunctionRules});
  const GraphBuilder& builder = call.builder();
  const std::string_view bare = RuleNameOf(name);
  if (!call.operands().empty() && IsComplex(call[0].element()) && on_complex.count(bare) != 0)
    return on_complex.at(bare);
  if (const auto found = rules.find(bare); found != rules.end()) return found->second;
  for (const Refusal& refusal : kRefusals) {
    if (refusal.name == bare) builder.Fail("not supported; " + std::string(refusal.advice));
  }
  builder.Fail(fmt::format(
      "{} is not supported; docs/reference/operations.md lists the operations that are", name));
}

void RequireCount(const Call& call, const char* what, size_t found, const Count& count) {
  if (found >= count.least && found <= count.most) return;
  call.builder().Fail(fmt::format("it has {} {}, but takes {}{}", found, what,
                                  count.least == count.most ? "" : "at least ", count.least));
}

}  // namespace

std::string_view RuleNameOf(std::string_view operation) {
  for (const auto& [synonym, name] : kSynonyms) {
    if (synonym == operation) return name;
  }
  const std::string_view dialect = operation.substr(0, operation.find('.') + 1);
  const bool known = dialect == "stablehlo." || dialect == "chlo." || dialect == "mhlo.";
  return known ? operation.substr(dialect.size()) : "";
}

Call::Call(const Op& op, const Module& module, GraphBuilder& builder, Tensors operands,
           std::vector<TensorFunction> regions)
    : op_(op),
      module_(module),
      builder_(builder),
      operands_(std::move(operands)),
      regions_(std::move(regions)),
      results_(LeavesOf(op.result_types)),
      read_(op.attributes.size()) {}

Tensors Call::Operands(size_t first, size_t end) const {
  return {operands_.begin() + first, operands_.begin() + end};
}

Tensors Call::PromotedOperands(size_t first, size_t end) const {
  Tensors tensors = Operands(first, end);
  for (size_t i = 0; i < tensors.size(); ++i) tensors[i] = Convert(tensors[i], result(i).element);
  return tensors;
}

Tensors Call::Forward(std::string_view name, Tensors operands) const {
  Call forwarded = *this;
  forwarded.operands_ = std::move(operands);
  Tensors results = Apply(name, forwarded);
  read_ = forwarded.read_;
  return results;
}

const TensorType& Call::result(size_t index) const {
  Require(index < results_.size(), "it has too few results");
  return results_[index];
}

const Attribute* Call::Find(std::string_view names) const {
  const std::string wanted = fmt::format("|{}|", names);
  int unnamed = 0;
  for (size_t i = 0; i < op_.attributes.size(); ++i) {
    const std::string_view key = op_.attributes[i].key;
    const std::string name =
        key.empty() ? fmt::format("|{}|", unnamed++) : fmt::format("|{}|", key);
    if (wanted.find(name) == std::string::npos) continue;
    read_[i] = true;
    return &op_.attributes[i];
  }
  return nullptr;
}

const Attribute& Call::Get(std::string_view names) const {
  const Attribute* found = Find(names);
  if (found == nullptr) {
    builder_.Fail(fmt::format("the attribute {} is missing", names.substr(names.rfind('|') + 1)));
  }
  return *found;
}

int64_t Call::Integer(std::string_view names) const {
  Get(names);
  return Integer(names, 0);
}

int64_t Call::Integer(std::string_view names, int64_t fallback) const {
  return Integers(names, 1, fallback)[0];
}

std::vector<int64_t> Call::Integers(std::string_view names) const {
  return IntegersIn(Get(names), builder_);
}

std::vector<int64_t> Call::Integers(std::string_view names, size_t count, int64_t fallback) const {
  const Attribute* found = Find(names);
  if (found == nullptr) return std::vector<int64_t>(count, fallback);
  std::vector<int64_t> integers = IntegersIn(*found, builder_);
  if (integers.size() != count) {
    builder_.Fail(fmt::format("{} has {} numbers, not {}", found->key, integers.size(), count));
  }
  return integers;
}

Dimensions Call::Dims(std::string_view names) const {
  const Attribute* found = Find(names);
  return found != nullptr ? DimsIn(*found) : Dimensions();
}

Dimensions Call::DimsIn(const Attribute& attribute) const {
  const std::vector<int64_t> integers = IntegersIn(attribute, builder_);
  return {integers.begin(), integers.end()};
}

void Call::Require(bool condition, const char* cause) const {
  if (!condition) builder_.Fail(cause);
}

void Call::RequireAllAttributesRead() const {
  for (size_t i = 0; i < read_.size(); ++i) {
    const std::string_view key = op_.attributes[i].key;
    if (read_[i]) continue;
    if (key.empty())
      builder_.Fail(
          fmt::format("'{}' is not expected here", LastWord(op_.attributes[i]).substr(0, 40)));
    // MLIR itself may discard one with a dialect's prefix, and TensorFlow one with an underscore.
    if (key.find('.') != std::string_view::npos || key[0] == '_') continue;
    if (std::count(std::begin(kHints), std::end(kHints), key) == 0) {
      builder_.Fail(fmt::format("the attribute {} is not supported", key));
    }
  }
}

Tensors Apply(std::string_view name, const Call& call) {
  const Rule& rule = RuleFor(name, call);
  RequireCount(call, "operands", call.operands().size(), rule.operands);
  RequireCount(call, "regions", call.regions().size(), rule.regions);
  Tensors results = rule.build(call);
  call.RequireAllAttributesRead();
  return results;
}

}  // namespace tpuvp::compiler::stablehlo
