#include "firmware/compiler/frontends/stablehlo/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "firmware/compiler/frontends/stablehlo/literals.h"

namespace tpuvp::compiler::stablehlo {
namespace {

// Promises and hints, which cannot make a result wrong if they are ignored.
constexpr std::string_view kHints[] = {
    "allow_imprecise_accumulation",
    "accumulation_type",
    "api_version",
    "backend_config",
    "called_computations",
    "channel_handle",
    "has_side_effect",
    "indices_are_sorted",
    "is_stable",
    "lhs_component_count",
    "operand_layouts",
    "result_accuracy",
    "result_layout",
    "result_layouts",
    "rhs_component_count",
    "rhs_precision_type",
    "unique_indices",
    "xla_shape",
};

struct Refusal {
  std::string_view name;
  std::string_view advice;
};

constexpr std::string_view kNoHost =
    "the chip cannot talk to its host; remove callbacks and prints";
constexpr std::string_view kStaticOnly = "export the model with static shapes";
constexpr std::string_view kUseMatmuls = "write it with matrix products, or run it on the host";
constexpr Refusal kRefusals[] = {
    {"cholesky", kUseMatmuls},
    {"fft", kUseMatmuls},
    {"triangular_solve", kUseMatmuls},
    {"infeed", kNoHost},
    {"outfeed", kNoHost},
    {"send", kNoHost},
    {"recv", kNoHost},
    {"dynamic_broadcast_in_dim", kStaticOnly},
    {"dynamic_conv", kStaticOnly},
    {"dynamic_gather", kStaticOnly},
    {"dynamic_iota", kStaticOnly},
    {"dynamic_pad", kStaticOnly},
    {"dynamic_reshape", kStaticOnly},
    {"real_dynamic_slice", kStaticOnly},
    {"set_dimension_size", kStaticOnly},
    {"rng", "it has no key; use jax.random"},
};

std::map<std::string_view, Rule> AllRules() {
  std::map<std::string_view, Rule> all;
  for (const auto list :
       {ElementwiseRules, LayoutRules, ReductionRules, ControlRules, CollectiveRules}) {
    for (const Rule& rule : list()) all.emplace(rule.name, rule);
  }
  return all;
}

const Rule& RuleFor(std::string_view name, const GraphBuilder& builder) {
  static const std::map<std::string_view, Rule> rules = AllRules();
  const std::string_view dialect = name.substr(0, name.find('.') + 1);
  const bool known = dialect == "stablehlo." || dialect == "chlo." || dialect == "mhlo.";
  const std::string_view bare = known ? name.substr(dialect.size()) : "";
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

Call::Call(const Op& op, GraphBuilder& builder, Tensors operands,
           std::vector<TensorFunction> regions)
    : op_(op),
      builder_(builder),
      operands_(std::move(operands)),
      regions_(std::move(regions)),
      results_(LeavesOf(op.result_types)),
      read_(op.attributes.size()) {}

Tensors Call::Operands(size_t first, size_t end) const {
  return {operands_.begin() + first, operands_.begin() + end};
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
    // With a dialect's prefix, an attribute is one that MLIR itself may discard.
    if (read_[i] || key.empty() || key.find('.') != std::string_view::npos) continue;
    if (std::count(std::begin(kHints), std::end(kHints), key) == 0) {
      builder_.Fail(fmt::format("the attribute {} is not supported", key));
    }
  }
}

Tensors Apply(std::string_view name, const Call& call) {
  const Rule& rule = RuleFor(name, call.builder());
  RequireCount(call, "operands", call.operands().size(), rule.operands);
  RequireCount(call, "regions", call.regions().size(), rule.regions);
  Tensors results = rule.build(call);
  call.RequireAllAttributesRead();
  return results;
}

}  // namespace tpuvp::compiler::stablehlo
