// Loops, branches, tuples and custom calls.

#include <fmt/core.h>

#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/sort.h"

namespace tpuvp::compiler::stablehlo {
namespace {

Tensors Unchanged(const Call& call) { return call.operands(); }

Tensors WhileRule(const Call& call) {
  return While(call.operands(), call.regions()[0], call.regions()[1]);
}

Tensors IfRule(const Call& call) {
  RequireTypes(call.builder(), "the condition is", {call[0].type()}, {{ElementType::kI1, {}}});
  return Case(Convert(call[0], ElementType::kI32), {call.regions()[1], call.regions()[0]});
}

// It keeps recomputed values apart from the first ones.
Tensors OptimizationBarrierRule(const Call& call) {
  Tensors results;
  for (const Tensor& operand : call.operands()) results.push_back(Barrier(operand));
  return results;
}

Tensors TupleElementRule(const Call& call) {
  const size_t index = call.Integer("0|index");
  const std::vector<Type>& types = call.op().operand_types;
  call.Require(types.size() == 1 && index < types[0].elements.size(),
               "the tuple has no such element");
  const std::vector<Type>& elements = types[0].elements;
  const size_t first = LeavesOf({elements.begin(), elements.begin() + index}).size();
  return call.Operands(first, first + LeavesOf({elements[index]}).size());
}

// The exact answer is a valid approximation.
Tensors ApproximateTopK(const Call& call) {
  const Attribute* dimension = FindKey(call.Get("mhlo.backend_config").items, "reduction_dim");
  call.Require(dimension != nullptr && call.operands().size() >= 2 && call.regions().size() == 1,
               "it needs operands, a reduction_dim and a comparator");
  const Dimensions along = call.DimsIn(*dimension);
  call.Require(along.size() == 1, "reduction_dim must be one number");
  RequireDimensions(call.builder(), along, call.result().shape.size());
  return FirstSorted(call.Operands(0, call.operands().size() / 2), along[0],
                     call.result().shape[along[0]], call.regions()[0]);
}

Tensors CustomCallRule(const Call& call) {
  const std::string_view target = call.Get("0|call_target_name").text;
  const auto has = [&](std::string_view part) {
    return target.find(part) != std::string_view::npos;
  };
  if (target == "Sharding" || target == "LayoutConstraint" ||
      target == "annotate_device_placement" || target == "xla.sdy.FuncResultSharding") {
    return call.operands();
  }
  if (target == "AllocateBuffer") {
    // A Pallas kernel may leave it partly unwritten. Anything else would fail the checks that way.
    const bool for_kernel = !call.module().kernels.empty();
    return {for_kernel ? Undefined(call.builder(), call.result())
                       : Full(call.builder(), call.result(), 0)};
  }
  if (target == "ApproxTopK") return ApproximateTopK(call);
  if (target == "TopK" && call.operands().size() == 1 && !call.result().shape.empty()) {
    return TopK(call[0], call.result().shape.back());
  }
  if (!RuleNameOf(target).empty() && RuleNameOf(target) != "custom_call")
    return Apply(target, call);
  const char* advice = "write it with JAX's own operations";
  if (has("mosaic_gpu") || has("triton")) {
    advice = "it is a Pallas kernel for a GPU, so use its TPU version";
  } else if (has("callback")) {
    advice = "it runs on the host, so remove callbacks and prints";
  } else if (has("SPMD") || has("sdy.")) {
    advice = "export with jax_use_shardy_partitioner on, and with as_text()";
  } else if (has("lapack") || has("cusolver") || has("_ffi")) {
    advice = "it calls a host library, so compute it beforehand and pass it as an argument";
  }
  call.builder().Fail(fmt::format("@{} is not supported; {}", target, advice));
}

}  // namespace

std::vector<Rule> ControlRules() {
  return {
      {"while", AtLeast(0), WhileRule, 2},
      {"case", 1, [](const Call& call) { return Case(call[0], call.regions()); }, AtLeast(1)},
      {"if", 1, IfRule, 2},
      {"optimization_barrier", AtLeast(0), OptimizationBarrierRule},
      {"tuple", AtLeast(0), Unchanged},
      {"get_tuple_element", AtLeast(0), TupleElementRule},
      {"copy", 1, Unchanged},
      {"create_token", 0, Unchanged},
      {"after_all", 0, Unchanged},
      {"custom_call", AtLeast(0), CustomCallRule, AtLeast(0)},
  };
}

}  // namespace tpuvp::compiler::stablehlo
