#include "firmware/compiler/frontends/transformer/network/layer_loop.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"

namespace tpuvp::compiler::transformer {
namespace {

using Layers = std::vector<int>;

// Consecutive layers of one kind.
struct Run {
  int kind = 0;
  int64_t count = 0;
  // Its place in the kind's stack in the first repeat, and how far each repeat moves that.
  int64_t first = 0;
  int64_t stride = 0;
};

struct Pattern {
  int64_t repeats = 0;
  std::vector<Run> runs;
};

Pattern PatternOf(const Layers& layers, int64_t first, int64_t length, int64_t repeats) {
  Pattern pattern{repeats};
  const auto begin = layers.begin() + first;
  for (auto layer = begin; layer != begin + length; ++layer) {
    if (layer == begin || *layer != layer[-1]) {
      pattern.runs.push_back({*layer, 0, std::count(layers.begin(), layer, *layer),
                              std::count(begin, begin + length, *layer)});
    }
    ++pattern.runs.back().count;
  }
  return pattern;
}

// The shortest period, and what is left of a last one.
std::vector<Pattern> PatternsOf(const Layers& layers) {
  int64_t period = 1;
  while (!std::equal(layers.begin() + period, layers.end(), layers.begin())) ++period;
  const int64_t count = layers.size();
  return {PatternOf(layers, 0, period, count / period),
          PatternOf(layers, count - count % period, count % period, 1)};
}

template <typename Item>
std::vector<Item> InOrder(std::vector<Item> items, Order order) {
  if (order == Order::kBackward) std::reverse(items.begin(), items.end());
  return items;
}

Tensors Loop(int64_t count, Order order, const Tensors& starts,
             const std::function<void(const Tensor&, Tensors&)>& body) {
  return Repeat(count, starts, [&](const Tensor& turn, Tensors carries) {
    body(order == Order::kForward ? turn : count - 1 - turn, carries);
    return carries;
  });
}

}  // namespace

Tensor LayerPlace::Read(const Tensor& stack) const { return Pick(stack, 0, position); }

Tensor LayerPlace::Write(const Tensor& stack, const Tensor& entry) const {
  return WriteAt(stack, position, entry);
}

Tensors ForEachLayer(const std::vector<int>& kinds, Order order, Tensors carries,
                     const LayerStep& step) {
  for (const Pattern& pattern : InOrder(PatternsOf(kinds), order)) {
    carries = Loop(pattern.repeats, order, carries, [&](const Tensor& repeat, Tensors& outer) {
      for (const Run& run : InOrder(pattern.runs, order)) {
        outer = Loop(run.count, order, outer, [&](const Tensor& turn, Tensors& inner) {
          step({run.kind, {run.first, {}, (repeat * run.stride + turn).value()}}, inner);
        });
      }
    });
  }
  return carries;
}

// Each turn has a loop for each kind, of one turn or none, which keeps the carries in place where a
// branch would copy them.
Tensors ForEachLayerOf(const std::vector<Layers>& lists, const Tensor& choice, Order order,
                       const Tensors& carries, const LayerStep& step) {
  const int64_t length = lists[0].size();
  int kinds = 0;
  std::vector<int32_t> table;
  for (const Layers& layers : lists) {
    for (auto layer = layers.begin(); layer != layers.end(); ++layer) {
      kinds = std::max(kinds, *layer + 1);
      table.insert(table.end(),
                   {*layer, static_cast<int32_t>(std::count(layers.begin(), layer, *layer))});
    }
    table.insert(table.end(), 2 * (length - layers.size()), -1);
  }
  const Tensor own =
      Pick(Table(choice.builder(), {static_cast<int64_t>(lists.size()), length, 2}, table), 0,
           At(choice));
  return Loop(length, order, carries, [&](const Tensor& turn, Tensors& outer) {
    const Tensor entry = Pick(own, 0, At(turn));
    const Tensor own_kind = Pick(entry, 0, {0});
    for (int kind = 0; kind < kinds; ++kind) {
      const Tensor turns = Convert(own_kind == kind, ElementType::kI32);
      const LayerPlace layer{kind, At(Pick(entry, 0, {1}) * turns)};
      outer = Repeat(turns, outer, [&](const Tensor& /*turn*/, Tensors inner) {
        step(layer, inner);
        return inner;
      });
    }
  });
}

}  // namespace tpuvp::compiler::transformer
