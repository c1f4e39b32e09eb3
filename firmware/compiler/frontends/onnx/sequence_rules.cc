// Sequences are lists that exist only while compiling, so their lengths and positions must be
// known.

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler::onnx {
namespace {

void RequireLength(const Call& call, int64_t length) {
  if (length > kMaxSequenceLength)
    call.Fail(fmt::format("a sequence has over {} tensors", kMaxSequenceLength));
}

Bindings AsSequence(const Call& call, Tensors tensors) {
  RequireLength(call, tensors.size());
  Binding binding;
  binding.sequence = std::make_shared<Tensors>(std::move(tensors));
  return {binding};
}

const Tensors& SequenceOf(const Call& call) {
  call.Require(call.Input(0).sequence != nullptr, "its first input must be a sequence");
  return *call.Input(0).sequence;
}

// From 0 to `last`, which is also the default.
int64_t PlaceIn(const Call& call, size_t input, int64_t last) {
  const int64_t length = SequenceOf(call).size();
  const int64_t asked = call.Has(input) ? call.KnownInteger(input) : last;
  if (asked < -length || asked > last || last < 0) {
    call.Fail(fmt::format("the position {} is outside a sequence of {}", asked, length));
  }
  return asked < 0 ? asked + length : asked;
}

Bindings SequenceAtRule(const Call& call) {
  const Tensors& tensors = SequenceOf(call);
  return {tensors[PlaceIn(call, 1, static_cast<int64_t>(tensors.size()) - 1)]};
}

Bindings SequenceInsertRule(const Call& call) {
  Tensors tensors = SequenceOf(call);
  tensors.insert(tensors.begin() + PlaceIn(call, 2, tensors.size()), call[1]);
  return AsSequence(call, std::move(tensors));
}

Bindings SequenceEraseRule(const Call& call) {
  Tensors tensors = SequenceOf(call);
  tensors.erase(tensors.begin() + PlaceIn(call, 1, static_cast<int64_t>(tensors.size()) - 1));
  return AsSequence(call, std::move(tensors));
}

Bindings SplitToSequenceRule(const Call& call) {
  const Tensor& x = call[0];
  const int axis = call.Axis(call.Integer("axis", 0), x.rank());
  const Shape sizes = call.Has(1) ? call.KnownIntegers(1) : Shape{1};
  const bool is_listed = call.Has(1) && call[1].rank() > 0;
  const bool drops_axis = !call.Has(1) && call.Integer("keepdims", 1) == 0;
  Tensors parts;
  int64_t start = 0;
  while (is_listed ? parts.size() < sizes.size() : start < x.size(axis)) {
    const int64_t rest = x.size(axis) - start;
    const int64_t size = is_listed ? sizes[parts.size()] : std::min(sizes[0], rest);
    call.Require(size >= (is_listed ? 0 : 1) && size <= rest, "a part's size is out of range");
    parts.push_back(drops_axis ? Pick(x, axis, {start}) : SliceAlong(x, axis, start, size));
    RequireLength(call, parts.size());
    start += size;
  }
  call.Require(start == x.size(axis), "its parts must add up to the size of the axis");
  return AsSequence(call, std::move(parts));
}

Bindings ConcatFromSequenceRule(const Call& call) {
  Tensors parts = Unified(call, SequenceOf(call));
  call.Require(!parts.empty(), "the sequence is empty");
  const bool stacks = call.Flag("new_axis");
  const int axis = call.Axis(call.Integer("axis"), parts[0].rank() + stacks);
  if (stacks) {
    RequireSameShapes(parts);
    for (Tensor& part : parts) part = WithUnitAxis(part, axis);
  }
  return {Join(parts, axis)};
}

}  // namespace

Rules SequenceRules() {
  using C = const Call&;
  return {
      {"SequenceEmpty", 0, [](C c) { return AsSequence(c, {}); }, "dtype"},
      {"SequenceConstruct", kAnyInputCount, [](C c) { return AsSequence(c, c.AllTensors()); }},
      {"SequenceLength", 1,
       [](C c) {
         return Bindings{Int64s(c.builder(), {}, {static_cast<int64_t>(SequenceOf(c).size())})};
       }},
      {"SequenceAt", 2, SequenceAtRule},
      {"SequenceInsert", 3, SequenceInsertRule},
      {"SequenceErase", 2, SequenceEraseRule},
      {"SplitToSequence", 2, SplitToSequenceRule, "axis keepdims"},
      {"ConcatFromSequence", 1, ConcatFromSequenceRule, "axis new_axis"},
  };
}

}  // namespace tpuvp::compiler::onnx
