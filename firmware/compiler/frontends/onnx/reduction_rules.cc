// Reductions, cumulative operators and normalisations.

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/tensor/batch_norm.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/tensor/window_reductions.h"

namespace tpuvp::compiler::onnx {
namespace {

using Axes = const Dimensions&;
// Of a tensor, along some of its dimensions. The result has the same rank.
using AxesFunction = Tensor (*)(const Tensor&, Axes);

constexpr double kDefaultEpsilon = 1e-5;

Tensor RealFunction(std::string_view mnemonic, const Tensor& x) {
  const Tensor real = IsFloat(x.element()) ? x : Convert(x, ElementType::kF32);
  return Convert(Lane(mnemonic, real.element(), {real}), x.element());
}

// In the stored order, and for floats in f32.
Tensor Along(const Tensor& x, Axes axes,
             const std::function<Tensor(const Tensor&, Axes)>& function) {
  const StoredOrder order({x});
  const Tensor entered = order.Enter(x);
  if (!IsFloat(x.element())) return order.Leave(function(entered, order.Axes(axes)));
  return order.Leave(Relabel(function(AsF32(entered), order.Axes(axes)), x.element()));
}

Tensor MaxKeeping(const Tensor& x, Axes axes) {
  return ReduceKeeping(x, axes, Maximum, LowestOf(x));
}

Tensor MeanKeeping(const Tensor& x, Axes axes) {
  return SumKeeping(x, axes) / ElementCount(SizesOf(x.shape(), axes));
}

Tensor NormKeeping(const Tensor& x, Axes axes) {
  return RealFunction("v.sqrt", SumKeeping(x * x, axes));
}

Tensor LogSumExp(const Tensor& x, Axes axes) {
  const Tensor largest = MaxKeeping(AsF32(x), axes);
  const Tensor shift = Select(Abs(largest) < INFINITY, largest, 0);
  return shift +
         RealFunction("v.log",
                      SumKeeping(RealFunction("v.exp", x - Spread(shift, x.shape())), axes));
}

Tensor LogSoftmax(const Tensor& x, Axes axes) {
  const Tensor shifted = x - Spread(MaxKeeping(x, axes), x.shape());
  const Tensor total = SumKeeping(RealFunction("v.exp", shifted), axes);
  return shifted - Spread(RealFunction("v.log", total), x.shape());
}

Tensor WithoutUnlessKept(const Call& call, const Tensor& reduced, Axes axes) {
  if (call.Integer("keepdims", 1) != 0) return reduced;
  return Reshape(reduced, SizesOf(reduced.shape(), OtherDimensions(reduced.rank(), axes)));
}

Rule Reduction(std::string_view name, AxesFunction function) {
  const auto lower = [=](const Call& call) {
    const Tensor& x = call[0];
    Dimensions axes = call.Axes(call.AttributeOrInput("axes", 1).value_or(Shape()), x.rank());
    if (axes.empty() && !call.Flag("noop_with_empty_axes")) axes = Range(0, x.rank());
    return Bindings{WithoutUnlessKept(call, Along(x, axes, function), axes)};
  };
  return {name, 2, lower, "axes keepdims noop_with_empty_axes"};
}

Rule GlobalPool(std::string_view name, AxesFunction function) {
  return {name, 1, [=](const Call& call) {
            return Bindings{Along(call.Real(0, 2), Range(2, call[0].rank()), function)};
          }};
}

// Before opset 13, they take the axis and all after it as one.
Rule SoftmaxLike(std::string_view name, AxesFunction function) {
  const auto lower = [=](const Call& call) {
    const Tensor& x = call.Real(0);
    const bool flattens = call.opset() < 13;
    const int axis = call.Axis(call.Integer("axis", flattens ? 1 : -1), x.rank());
    return Bindings{Along(x, Range(axis, flattens ? x.rank() : axis + 1), function)};
  };
  return {name, 1, lower, "axis"};
}

// A NaN beats every number, as in NumPy.
Rule Search(std::string_view name, Operator beats, Tensor (*worst)(const Tensor&)) {
  const auto lower = [=](const Call& call) {
    const StoredOrder order({call[0]});
    const Tensor x = order.Enter(call[0]);
    const int named_axis = call.Axis(call.Integer("axis", 0), x.rank());
    const int axis = order.Axis(named_axis);
    const bool last = call.Flag("select_last_index");
    const auto better = [&](const Tensors& pair) {
      const auto wins = [&](const Tensor& a, const Tensor& b) {
        // NOLINTNEXTLINE(misc-redundant-expression)
        return IsFloat(a.element()) ? beats(a, b) | ((a != a) & (b == b)) : beats(a, b);
      };
      const Tensor on_tie = last ? pair[3] > pair[1] : pair[3] < pair[1];
      const Tensor takes = wins(pair[2], pair[0]) | (on_tie & ~wins(pair[0], pair[2]));
      return Tensors{Select(takes, pair[2], pair[0]), Select(takes, pair[3], pair[1])};
    };
    const Tensor places = Iota(call.builder(), x.shape(), axis);
    const Tensor found =
        Reduce({x, places}, {worst(x), ScalarOf(places, last ? -1 : INT32_MAX)}, {axis}, better)[1];
    const Tensor index = order.Leave(WithUnitAxis(Convert(found, ElementType::kI64), axis));
    return Bindings{WithoutUnlessKept(call, index, {named_axis})};
  };
  return {name, 1, lower, "axis keepdims select_last_index"};
}

Rule Cumulative(std::string_view name, Operator combine, double identity) {
  const auto lower = [=](const Call& call) {
    const auto scan = [&](const Tensor& x, Axes axes) {
      const auto oriented = [&](const Tensor& y) {
        return call.Flag("reverse") ? Reverse(y, axes) : y;
      };
      const Tensor start = ScalarOf(x, identity);
      const Tensor terms =
          call.Flag("exclusive") ? PadAlong(oriented(x), start, axes[0], {1, -1}) : oriented(x);
      const auto of_pair = [&](const Tensors& pair) { return Tensors{combine(pair[0], pair[1])}; };
      return oriented(Scan({terms}, {start}, axes[0], of_pair)[0]);
    };
    return Bindings{Along(call[0], {call.Axis(call.KnownInteger(1), call[0].rank())}, scan)};
  };
  return {name, 2, lower, "exclusive reverse"};
}

Tensor InverseRms(const Call& call, const Tensor& x, Axes axes) {
  return RealFunction("v.rsqrt", MeanKeeping(x * x, axes) + call.Float("epsilon", kDefaultEpsilon));
}

Tensor Centered(const Tensor& x, Axes axes) { return x - Spread(MeanKeeping(x, axes), x.shape()); }

Tensor OverRms(const Call& call, const Tensor& x, Axes axes) {
  return x * Spread(InverseRms(call, x, axes), x.shape());
}

// x * scale + bias, where `affine` has the scale and perhaps the bias.
Tensor Scaled(const Tensor& x, const Tensors& affine) {
  Tensors operands = {x};
  for (const Tensor& term : affine) operands.push_back(Spread(term, x.shape()));
  return Elementwise(operands, [](const Tensors& y) {
    const Tensor product = AsF32(y[0]) * AsF32(y[1]);
    return Relabel(y.size() > 2 ? product + AsF32(y[2]) : product, y[0].element());
  });
}

Dimensions NormalizedAxes(const Call& call) {
  const int rank = call.Real(0).rank();
  return Range(call.Axis(call.Integer("axis", -1), rank), rank);
}

Bindings LayerNormRule(const Call& call) {
  const Dimensions axes = NormalizedAxes(call);
  const Tensor standard = Along(
      call[0], axes, [&](const Tensor& x, Axes a) { return OverRms(call, Centered(x, a), a); });
  Bindings results = {Scaled(standard, call.Has(2) ? Tensors{call[1], call[2]} : Tensors{call[1]})};
  if (call.Wants(1) || call.Wants(2)) {
    const Tensor x = AsF32(call[0]);
    results.emplace_back(MeanKeeping(x, axes));
    results.emplace_back(InverseRms(call, Centered(x, axes), axes));
  }
  return results;
}

Bindings RmsNormRule(const Call& call) {
  const auto normalize = [&](const Tensor& x, Axes axes) { return OverRms(call, x, axes); };
  const Tensor y = Scaled(Along(call[0], NormalizedAxes(call), normalize), {call[1]});
  return {call.as_bf16() ? y : Convert(y, call[1].element())};
}

// The scale and the bias have an element for each channel or, in opset 18, for each group.
Bindings NormalizeGroups(const Call& call, int64_t groups) {
  const auto normalize = [&](const Tensor& x, Axes axes) {
    // The first is the channels' axis, and those after it move up when it splits.
    const int channel = axes[0];
    Dimensions within;
    for (const int axis : axes) within.push_back(axis + (axis >= channel));
    const Tensor grouped = SplitDimension(x, channel, groups);
    return MergeDimensions(OverRms(call, Centered(grouped, within), within), channel);
  };
  const Tensor y = Along(call[0], Range(1, call[0].rank()), normalize);
  const auto per_channel = [&](const Tensor& list) {
    const bool per_group = list.shape() == Shape{groups};
    return AlongAxis(per_group ? RepeatEach(list, 0, y.size(1) / groups) : list, 1, y.rank());
  };
  return {Scaled(y, {per_channel(call[1]), per_channel(call[2])})};
}

Bindings BatchNormRule(const Call& call) {
  call.Require(!call.Flag("training_mode") && !call.Wants(1),
               "it is in training mode; export the model after model.eval()");
  call.Require(call.Integer("spatial", 1) != 0, "spatial = 0 is not supported");
  const StoredOrder order({call.Real(0, 2)});
  return {order.Leave(NormalizeBatch(order.Enter(call[0]), call[1], call[2], {call[3], call[4]},
                                     {order.Axis(1), call.Float("epsilon", kDefaultEpsilon)}))};
}

Bindings LpNormRule(const Call& call) {
  const int64_t p = call.Integer("p", 2);
  call.Require(p == 1 || p == 2, "p must be 1 or 2");
  const auto normalize = [&](const Tensor& x, Axes axes) {
    const Tensor norm = Spread(p == 1 ? SumKeeping(Abs(x), axes) : NormKeeping(x, axes), x.shape());
    return Select(norm == 0, 0, x / norm);
  };
  return {Along(call.Real(0), {call.Axis(call.Integer("axis", -1), call[0].rank())}, normalize)};
}

Bindings LrnRule(const Call& call) {
  const int64_t size = call.Integer("size");
  call.Require(size > 0 && size <= INT32_MAX, "its size must be positive");
  const auto normalize = [&](const Tensor& x, Axes channel) {
    std::vector<Window> windows(x.rank());
    windows[channel[0]] = {size, 1, 1, {(size - 1) / 2, size / 2}};
    const Tensor squares =
        ReduceWindows({x * x}, {ScalarOf(x, 0)}, windows,
                      [](const Tensors& pair) { return Tensors{pair[0] + pair[1]}; })[0];
    const Tensor base = call.Float("bias", 1) + squares * (call.Float("alpha", 1e-4) / size);
    return x * Lane("v.pow", x.element(), {base, FullLike(x, -call.Float("beta", 0.75))});
  };
  return {Along(call.Real(0, 2), {1}, normalize)};
}

}  // namespace

Rules ReductionRules() {
  using C = const Call&;
  using T = const Tensor&;
  return {
      Reduction("ReduceSum", SumKeeping),
      Reduction("ReduceMean", MeanKeeping),
      Reduction("ReduceMax", MaxKeeping),
      Reduction("ReduceMin",
                [](T x, Axes a) { return ReduceKeeping(x, a, Minimum, HighestOf(x)); }),
      Reduction("ReduceProd",
                [](T x, Axes a) { return ReduceKeeping(x, a, operator*, ScalarOf(x, 1)); }),
      Reduction("ReduceL1", [](T x, Axes a) { return SumKeeping(Abs(x), a); }),
      Reduction("ReduceL2", NormKeeping),
      Reduction("ReduceSumSquare", [](T x, Axes a) { return SumKeeping(x * x, a); }),
      Reduction("ReduceLogSum",
                [](T x, Axes a) { return RealFunction("v.log", SumKeeping(x, a)); }),
      Reduction("ReduceLogSumExp", LogSumExp),
      GlobalPool("GlobalAveragePool", MeanKeeping),
      GlobalPool("GlobalMaxPool", MaxKeeping),
      Search("ArgMax", operator>, LowestOf),
      Search("ArgMin", operator<, HighestOf),
      Cumulative("CumSum", operator+, 0),
      Cumulative("CumProd", operator*, 1),
      SoftmaxLike("Softmax", Softmax),
      SoftmaxLike("LogSoftmax", LogSoftmax),
      {"BatchNormalization", 5, BatchNormRule, "epsilon momentum training_mode spatial", 7},
      {"LayerNormalization", 3, LayerNormRule, "axis epsilon stash_type"},
      {"RMSNormalization", 2, RmsNormRule, "axis epsilon stash_type"},
      {"InstanceNormalization", 3, [](C c) { return NormalizeGroups(c, c.Real(0, 2).size(1)); },
       "epsilon"},
      {"GroupNormalization", 3,
       [](C c) {
         c.Real(0, 2);
         return NormalizeGroups(c, c.Integer("num_groups"));
       },
       "epsilon num_groups stash_type"},
      {"LpNormalization", 1, LpNormRule, "axis p"},
      {"LRN", 1, LrnRule, "alpha beta bias size"},
  };
}

}  // namespace tpuvp::compiler::onnx
