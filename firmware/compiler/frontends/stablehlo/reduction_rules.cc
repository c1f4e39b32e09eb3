// Operations that combine many elements into one: products, reductions and windows.

#include <algorithm>

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/convolution.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler::stablehlo {
namespace {

int PassesOfAlgorithm(const Call& call) {
  const Attribute* type = call.Find("lhs_precision_type");
  const int64_t products = call.Integer("num_primitive_operations", 1);
  if (type == nullptr) return 1;
  if (type->text == "bf16") return products == 1 ? 1 : products == 3 ? 3 : 6;
  const bool has_11_bits = type->text == "f16" || type->text == "tf32";
  return has_11_bits && products == 1 ? 3 : 6;
}

// The most that the operation or the chip file asks for.
int F32Passes(const Call& call) {
  int passes = std::max(call.builder().limits().f32_passes, PassesOfAlgorithm(call));
  if (const Attribute* precisions = call.Find("precision|precision_config")) {
    for (const Attribute& precision : precisions->items) {
      const std::string_view name = LastWord(precision);
      call.Require(name == "DEFAULT" || name == "HIGH" || name == "HIGHEST",
                   "a precision must be DEFAULT, HIGH or HIGHEST");
      passes = std::max(passes, name == "HIGHEST" ? 6 : name == "HIGH" ? 3 : 1);
    }
  }
  return passes;
}

// The pretty form is "[0] x [1]"; the generic one has an attribute for each side.
Dimensions SideOf(const Call& call, std::string_view pretty, int side, std::string_view generic) {
  const Attribute* both = call.Find(pretty);
  if (both == nullptr) return call.Dims(generic);
  call.Require(both->kind == Attribute::Kind::kSequence && both->items.size() == 2,
               "dimensions must be written as [...] x [...]");
  return call.DimsIn(both->items[side]);
}

Tensors DotGeneralRule(const Call& call) {
  const op::Dot dot{SideOf(call, "batching_dims", 0, "lhs_batching_dimensions"),
                    SideOf(call, "batching_dims", 1, "rhs_batching_dimensions"),
                    SideOf(call, "contracting_dims", 0, "lhs_contracting_dimensions"),
                    SideOf(call, "contracting_dims", 1, "rhs_contracting_dimensions"),
                    F32Passes(call)};
  return {DotGeneral(call[0], call[1], dot, call.result().element)};
}

Tensors DotRule(const Call& call) {
  const op::Dot dot{{}, {}, {call[0].rank() - 1}, {0}, F32Passes(call)};
  return {DotGeneral(call[0], call[1], dot, call.result().element)};
}

std::vector<Window> WindowsOf(const Call& call, size_t count) {
  const Shape sizes = call.Integers("window_dimensions", count, 1);
  const Shape strides = call.Integers("stride|window_strides", count, 1);
  const Shape dilations = call.Integers("rhs_dilate|rhs_dilation|window_dilations", count, 1);
  const Shape spacings = call.Integers("lhs_dilate|lhs_dilation|base_dilations", count, 1);
  const Shape edges = call.Integers("pad|padding", 2 * count, 0);
  std::vector<Window> windows;
  for (size_t i = 0; i < count; ++i) {
    windows.push_back(
        {sizes[i], strides[i], dilations[i], {edges[2 * i], edges[2 * i + 1], spacings[i] - 1}});
  }
  return windows;
}

// Where each label stands in a list such as [b, 0, 1, f]; -1 if it is missing.
Dimensions PlacesOf(const Attribute& list, const std::vector<std::string>& labels) {
  Dimensions places(labels.size(), -1);
  for (size_t i = 0; i < list.items.size(); ++i) {
    const size_t label =
        std::find(labels.begin(), labels.end(), list.items[i].text) - labels.begin();
    if (label < labels.size()) places[label] = i;
  }
  return places;
}

Tensors ConvolutionRule(const Call& call) {
  const Attribute* lists = &call.Get("dim_numbers|dimension_numbers");
  if (lists->items.size() == 1) lists = &lists->items[0];
  call.Require(lists->items.size() == 3 && call[0].rank() >= 2,
               "dimension numbers must be like [b, 0, f]x[0, i, o]->[b, 0, f]");
  const int spatial = call[0].rank() - 2;
  std::vector<std::string> numbers;
  for (int i = 0; i < spatial; ++i) numbers.push_back(std::to_string(i));
  const std::vector<std::string> labels = Concatenated(Concatenated({"b"}, numbers), {"f"});
  const Convolution convolution{PlacesOf(lists->items[0], labels),
                                PlacesOf(lists->items[2], labels),
                                PlacesOf(lists->items[1], Concatenated(numbers, {"i", "o"})),
                                WindowsOf(call, spatial),
                                call.Integer("feature_group_count", 1),
                                call.Integer("batch_group_count", 1),
                                F32Passes(call)};
  const Shape reversals = call.Integers("reverse|window_reversal", spatial, 0);
  Dimensions reversed;
  for (int i = 0; i < spatial; ++i) {
    if (reversals[i] != 0) reversed.push_back(convolution.kernel[i]);
  }
  return {Convolve(call[0], Reverse(call[1], reversed), convolution, call.result().element)};
}

// The inputs or the initial values, in the results' types, which may be wider.
Tensors HalfOfOperands(const Call& call, int half) {
  const size_t count = call.operands().size() / 2;
  call.Require(call.operands().size() % 2 == 0, "it needs an initial value for each input");
  Tensors tensors = call.Operands(half * count, (half + 1) * count);
  for (size_t i = 0; i < count; ++i) tensors[i] = Convert(tensors[i], call.result(i).element);
  return tensors;
}

Tensors ReduceRule(const Call& call) {
  const Tensors inputs = HalfOfOperands(call, 0);
  return Reduce(inputs, HalfOfOperands(call, 1), call.Dims("dimensions"), call.regions()[0]);
}

Tensors ReduceWindowRule(const Call& call) {
  const Tensors inputs = HalfOfOperands(call, 0);
  return ReduceWindows(inputs, HalfOfOperands(call, 1), WindowsOf(call, call[0].rank()),
                       call.regions()[0]);
}

Tensors SelectAndScatterRule(const Call& call) {
  call.Require(call.Find("window_dilations|base_dilations") == nullptr, "it takes no dilations");
  return {SelectAndScatter(call[0], call[1], call[2], WindowsOf(call, call[0].rank()),
                           call.regions()[0], call.regions()[1])};
}

}  // namespace

std::vector<Rule> ReductionRules() {
  return {
      {"dot_general", 2, DotGeneralRule},
      {"dot", 2, DotRule},
      {"convolution", 2, ConvolutionRule},
      {"reduce", AtLeast(2), ReduceRule, 1},
      {"reduce_window", AtLeast(2), ReduceWindowRule, 1},
      {"select_and_scatter", 3, SelectAndScatterRule, 2},
  };
}

}  // namespace tpuvp::compiler::stablehlo
