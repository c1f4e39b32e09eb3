// RNN, GRU and LSTM: one matmul for the inputs of all steps, then a loop on the chip.

#include <fmt/core.h>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/functions.h"
#include "firmware/compiler/ir/graph/graph_text.h"

namespace tpuvp::compiler::onnx {
namespace {

enum RecurrentInput : size_t {
  kSteps,
  kWeights,
  kRecurrence,
  kBiases,
  kLengths,
  kFirstState,
  kPeepholes = 7
};

class Direction;

struct Cell {
  int64_t gates;
  size_t states;
  Names activations;
  // From the step's projected input, [batch, gate and unit], and the states to the next states.
  Tensors (*step)(const Direction&, const Tensor&, const Tensors&);
};

// One direction of a layer. Gates and states are f32.
class Direction {
 public:
  Direction(const Call& call, const Cell& cell, int64_t index, int64_t count)
      : call_(call),
        cell_(cell),
        index_(index),
        count_(count),
        units_(call.Real(kRecurrence, 3).size(2)) {
    call.Require(call.Integer("hidden_size", units_) == units_, "hidden_size does not match R");
  }

  const Call& call() const { return call_; }

  // The hidden state of every step, and then the last states. `x` is [step, batch, feature].
  Tensors Run(const Tensor& x, bool reversed) const {
    GraphBuilder& builder = call_.builder();
    const int64_t steps = x.size(0);
    const Shape state = {x.size(1), units_};
    const Tensor projected =
        Zip(operator+, Project(x, Own(kWeights, {cell_.gates * units_, x.size(2)})),
            Bias(0, cell_.gates));
    Tensors starts;
    for (size_t i = 0; i < cell_.states; ++i) starts.push_back(FirstState(kFirstState + i, state));
    starts.push_back(Full(builder, {x.element(), Concatenated({steps}, state)}, 0));
    Tensors ends = Repeat(steps, starts, [&](const Tensor& turn, Tensors carries) {
      const Tensor step = reversed ? (steps - 1) - turn : turn;
      const Position at{0, {}, step.value()};
      const Tensors next = cell_.step(*this, Pick(projected, 0, at), carries);
      const Tensor active = IsActive(step, state);
      for (size_t i = 0; i < next.size(); ++i) carries[i] = Select(active, next[i], carries[i]);
      carries.back() = Update(carries.back(), Convert(Select(active, next[0], 0), x.element()),
                              Concatenated({at}, SamePositions(2)));
      return carries;
    });
    Tensors results = {ends.back()};
    for (size_t i = 0; i < cell_.states; ++i) results.push_back(Convert(ends[i], x.element()));
    return results;
  }

  // Of some gates that stand side by side.
  Tensor Gates(const Tensor& all, int64_t first, int64_t count = 1) const {
    return SliceAlong(all, all.rank() - 1, first * units_, count * units_);
  }

  // With the recurrence's bias.
  Tensor Recurred(const Tensor& hidden, int64_t first, int64_t count) const {
    const Tensor weights = Own(kRecurrence, {cell_.gates * units_, units_});
    return Zip(operator+, Project(hidden, SliceAlong(weights, 0, first * units_, count * units_)),
               Bias(cell_.gates + first, count));
  }

  Tensor Peeped(const Tensor& gate, int64_t which, const Tensor& memory) const {
    if (!call_.Has(kPeepholes)) return gate;
    return gate + Zip(operator*, memory, AsF32(Gates(Own(kPeepholes, {3 * units_}), which)));
  }

  Tensor Clipped(const Tensor& x) const {
    const auto* clip = call_.Find("clip", AttributeProto::Type::kFloat);
    return clip != nullptr ? Clamp(-clip->floats[0], x, clip->floats[0]) : x;
  }

  Tensor Activated(size_t which, const Tensor& x) const {
    std::string_view name = cell_.activations[which];
    if (const auto* named = call_.Find("activations", AttributeProto::Type::kStrings)) {
      const size_t place = index_ * cell_.activations.size() + which;
      call_.Require(place < named->strings.size(), "it has too few activations");
      name = named->strings[place];
    }
    if (name == "Sigmoid") return Logistic(x);
    if (name == "Tanh") return Lane("v.tanh", x.element(), {x});
    if (name == "Relu") return Maximum(x, 0);
    call_.Fail(
        fmt::format("the activation '{:.60}' is not supported; use Sigmoid, Tanh or Relu", name));
  }

 private:
  // This direction's part of an input.
  Tensor Own(size_t input, const Shape& shape, int axis = 0) const {
    Shape whole = shape;
    whole.insert(whole.begin() + axis, count_);
    if (call_.Real(input).shape() != whole) {
      call_.Fail(fmt::format("its input {} has the shape {}, not {}", input,
                             ListText(call_[input].shape()), ListText(whole)));
    }
    return Pick(call_[input], axis, {index_});
  }

  Tensor Bias(int64_t first, int64_t count) const {
    if (!call_.Has(kBiases)) return Floats(call_.builder(), {}, {0});
    return AsF32(Gates(Own(kBiases, {2 * cell_.gates * units_}), first, count));
  }

  Tensor FirstState(size_t input, const Shape& shape) const {
    if (!call_.Has(input)) return Full(call_.builder(), {ElementType::kF32, shape}, 0);
    return AsF32(Own(input, shape, call_.Flag("layout") ? 1 : 0));
  }

  Tensor Project(const Tensor& x, const Tensor& weights) const {
    return DotGeneral(Convert(x, weights.element()), weights,
                      {{}, {}, {x.rank() - 1}, {1}, call_.f32_passes()}, ElementType::kF32);
  }

  // Past its length, a sequence keeps its states and gives zeros.
  Tensor IsActive(const Tensor& step, const Shape& state) const {
    if (!call_.Has(kLengths)) return Full(call_.builder(), {ElementType::kI1, state}, 1);
    return Spread(step, state) <
           Spread(AlongAxis(Convert(call_[kLengths], ElementType::kI32), 0, 2), state);
  }

  const Call& call_;
  const Cell& cell_;
  int64_t index_;
  int64_t count_;
  int64_t units_;
};

Tensors RnnStep(const Direction& d, const Tensor& x, const Tensors& states) {
  return {d.Activated(0, d.Clipped(x + d.Recurred(states[0], 0, 1)))};
}

// The gates are update, reset and candidate.
Tensors GruStep(const Direction& d, const Tensor& x, const Tensors& states) {
  const Tensor& hidden = states[0];
  const bool resets_last = d.call().Flag("linear_before_reset");
  const Tensor recurred = d.Recurred(hidden, 0, resets_last ? 3 : 2);
  const auto gate = [&](int i) {
    return d.Activated(0, d.Clipped(d.Gates(x, i) + d.Gates(recurred, i)));
  };
  const Tensor update = gate(0);
  const Tensor reset = gate(1);
  const Tensor kept = resets_last ? reset * d.Gates(recurred, 2) : d.Recurred(reset * hidden, 2, 1);
  return {(1 - update) * d.Activated(1, d.Clipped(d.Gates(x, 2) + kept)) + update * hidden};
}

// The gates are input, output, forget and candidate.
Tensors LstmStep(const Direction& d, const Tensor& x, const Tensors& states) {
  const Tensor sums = x + d.Recurred(states[0], 0, 4);
  const auto gate = [&](int i, const Tensor& memory) {
    return d.Activated(0, d.Clipped(d.Peeped(d.Gates(sums, i), i, memory)));
  };
  const Tensor input = gate(0, states[1]);
  const Tensor forget = d.call().Flag("input_forget") ? 1 - input : gate(2, states[1]);
  const Tensor memory = forget * states[1] + input * d.Activated(1, d.Clipped(d.Gates(sums, 3)));
  return {gate(1, memory) * d.Activated(2, memory), memory};
}

Bindings RunLayer(const Call& call, const Cell& cell) {
  call.Require(call.Real(kSteps).rank() == 3, "X must have 3 dimensions");
  const bool batch_first = call.Flag("layout");
  const Tensor x = batch_first ? Transpose(call[kSteps], {1, 0, 2}) : call[kSteps];
  const std::string_view way = call.Choice("direction", {"forward", "reverse", "bidirectional"});
  const int count = way == "bidirectional" ? 2 : 1;
  std::vector<Tensors> parts(1 + cell.states);
  for (int i = 0; i < count; ++i) {
    const Tensors results =
        Direction(call, cell, i, count).Run(x, /*reversed=*/i == 1 || way == "reverse");
    for (size_t k = 0; k < results.size(); ++k)
      parts[k].push_back(WithUnitAxis(results[k], k == 0 ? 1 : 0));
  }
  const Tensor y = Join(parts[0], 1);
  Bindings results = {batch_first ? Transpose(y, {2, 0, 1, 3}) : y};
  for (size_t k = 1; k < parts.size(); ++k) {
    const Tensor last = Join(parts[k], 0);
    results.emplace_back(batch_first ? Transpose(last, {1, 0, 2}) : last);
  }
  return results;
}

}  // namespace

Rules RecurrentRules() {
  const auto layer = [](const Cell& cell) {
    return [cell](const Call& call) { return RunLayer(call, cell); };
  };
  return {
      {"RNN", 6, layer({1, 1, {"Tanh"}, RnnStep}), "activations clip direction hidden_size layout",
       7},
      {"GRU", 6, layer({3, 1, {"Sigmoid", "Tanh"}, GruStep}),
       "activations clip direction hidden_size layout linear_before_reset", 7},
      {"LSTM", 8, layer({4, 2, {"Sigmoid", "Tanh", "Tanh"}, LstmStep}),
       "activations clip direction hidden_size input_forget layout", 7},
  };
}

}  // namespace tpuvp::compiler::onnx
