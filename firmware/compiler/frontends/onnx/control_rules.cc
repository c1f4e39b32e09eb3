// If, Loop and Scan. What is known when compiling is decided then, and the rest runs on the chip.

#include <algorithm>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler::onnx {
namespace {

// A loop is unrolled while its turns have at most this many nodes in all, since only then can its
// shapes depend on the turn.
constexpr int64_t kMaxUnrolledNodes = 1024;

Tensor AsTruth(const Tensor& x) {
  x.Require(x.element() == ElementType::kI1, "a condition must be a bool");
  return Reshape(x, {});
}

std::optional<bool> KnownTruth(const Call& call, const Tensor& truth) {
  const std::optional<Shape> known = call.known().Integers(truth);
  return known ? std::optional(known->at(0) != 0) : std::nullopt;
}

// For values that the chip chooses between or carries, which must have one type each time.
Tensors OnChip(const Call& call, const Bindings& bindings) {
  Tensors tensors;
  for (const Binding& binding : bindings) {
    call.Require(!binding.sequence, "a sequence depends on data; use a tensor of fixed shape");
    tensors.push_back(Deployed(call, call.TensorIn(binding)));
  }
  return tensors;
}

Bindings IfRule(const Call& call) {
  const Tensor condition = AsTruth(call[0]);
  const auto run = [&](bool truth) {
    return call.Run(call.Subgraph(truth ? "then_branch" : "else_branch"), {});
  };
  if (const std::optional<bool> truth = KnownTruth(call, condition)) return run(*truth);
  const Tensors results = Case(Convert(condition, ElementType::kI32),
                               {[&](const Tensors&) { return OnChip(call, run(/*truth=*/false)); },
                                [&](const Tensors&) { return OnChip(call, run(/*truth=*/true)); }});
  return {results.begin(), results.end()};
}

// What one turn of a loop gives.
struct Turn {
  Tensor goes_on;
  Bindings carries;
  // One slice of each scan output.
  Tensors slices;
};

class Looper {
 public:
  // It takes the turn's number as an i32, and the carries.
  using Body = std::function<Turn(const Tensor&, const Bindings&)>;

  // `limit` is the most turns, as an i32.
  Looper(const Call& call, const GraphProto& graph, const Tensor& limit, Turn start, Body body)
      : call_(call),
        limit_(limit),
        body_(std::move(body)),
        body_nodes_(std::max<int64_t>(graph.nodes.size(), 1)),
        last_(std::move(start)) {
    if (const std::optional<Shape> known = call.known().Integers(limit)) count_ = known->at(0);
  }

  // The last carries, and then each scan output with the turns along its first dimension.
  Bindings Run(size_t scan_outputs) {
    blocks_.resize(scan_outputs);
    const int64_t most_unrolled = MostUnrolled();
    std::optional<bool> goes_on;
    while ((goes_on = GoesOn()) == true && turns_ < most_unrolled) {
      last_ = body_(ScalarOf(limit_, turns_++), last_.carries);
      for (size_t i = 0; i < scan_outputs; ++i)
        blocks_[i].push_back(WithUnitAxis(last_.slices[i], 0));
    }
    // A turn whose results nothing uses gives the slices' shapes.
    if (turns_ == 0 && scan_outputs > 0)
      last_.slices = body_(ScalarOf(limit_, 0), last_.carries).slices;
    if (goes_on != false) RunRestOnChip();
    Bindings results = last_.carries;
    for (size_t i = 0; i < scan_outputs; ++i) {
      results.emplace_back(blocks_[i].empty() ? Rows(0, last_.slices[i])
                                              : Join(Unified(call_, blocks_[i]), 0));
    }
    return results;
  }

 private:
  bool IsCounted() const { return count_ && *count_ < INT32_MAX; }

  int64_t MostUnrolled() const {
    const auto is_sequence = [](const Binding& carry) { return carry.sequence != nullptr; };
    if (std::any_of(last_.carries.begin(), last_.carries.end(), is_sequence) ||
        (!blocks_.empty() && !IsCounted())) {
      return kMaxSequenceLength;
    }
    const int64_t affordable = kMaxUnrolledNodes / body_nodes_;
    return IsCounted() && *count_ > affordable ? 0 : affordable;
  }

  std::optional<bool> GoesOn() const {
    const std::optional<bool> truth = KnownTruth(call_, last_.goes_on);
    if (truth == false || (count_ && turns_ >= *count_)) return false;
    return count_ ? truth : std::nullopt;
  }

  Tensor Rows(int64_t count, const Tensor& slice) const {
    return Full(call_.builder(),
                {Deployed(call_, slice).element(), Concatenated({count}, slice.shape())}, 0);
  }

  void RequireFixedLength(const Tensor& goes_on) const {
    call_.Require(blocks_.empty() || (IsCounted() && KnownTruth(call_, goes_on) == true),
                  "the length of its scan outputs depends on data; give it a constant trip count "
                  "and no condition");
  }

  // The chip carries the turn's number, the condition, the carries and the scan outputs.
  void RunRestOnChip() {
    RequireFixedLength(last_.goes_on);
    const size_t first_block = 2 + last_.carries.size();
    Tensors starts =
        Concatenated({ScalarOf(limit_, turns_), last_.goes_on}, OnChip(call_, last_.carries));
    for (const Tensor& slice : last_.slices) starts.push_back(Rows(*count_ - turns_, slice));
    const auto condition = [&](const Tensors& x) { return Tensors{x[1] & (x[0] < limit_)}; };
    const auto body = [&](const Tensors& x) {
      const Turn turn = body_(x[0], {x.begin() + 2, x.begin() + first_block});
      RequireFixedLength(turn.goes_on);
      Tensors next =
          Concatenated({x[0] + 1, call_.known().Folded(turn.goes_on)}, OnChip(call_, turn.carries));
      const Position row{0, {}, (x[0] - turns_).value()};
      for (size_t i = 0; i < blocks_.size(); ++i) {
        const Tensor slice = Deployed(call_, turn.slices[i]);
        call_.Require(slice.shape() == last_.slices[i].shape(), "a scan output changes its shape");
        next.push_back(
            Update(x[first_block + i], slice, Concatenated({row}, SamePositions(slice.rank()))));
      }
      return next;
    };
    const Tensors ends = While(starts, condition, body);
    last_.carries.assign(ends.begin() + 2, ends.begin() + first_block);
    for (size_t i = 0; i < blocks_.size(); ++i) blocks_[i].push_back(ends[first_block + i]);
  }

  const Call& call_;
  Tensor limit_;
  Body body_;
  int64_t body_nodes_;
  std::optional<int64_t> count_;
  Turn last_;
  int64_t turns_ = 0;
  // Of each scan output.
  std::vector<Tensors> blocks_;
};

Tensor AlwaysTrue(const Call& call) { return Full(call.builder(), {ElementType::kI1, {}}, 1); }

// From a body's results: `carries` of them from `first` on, and then the slices.
Turn TurnOf(const Call& call, const Tensor& goes_on, const Bindings& results, size_t first,
            size_t carries) {
  Turn turn{goes_on, {results.begin() + first, results.begin() + first + carries}};
  for (size_t i = first + carries; i < results.size(); ++i)
    turn.slices.push_back(call.TensorIn(results[i]));
  return turn;
}

Bindings LoopRule(const Call& call) {
  const GraphProto& graph = call.Subgraph("body");
  call.Require(call.Has(0) || call.Has(1), "it has neither a trip count nor a condition");
  const Bindings carries(call.inputs().begin() + std::min<size_t>(2, call.inputs().size()),
                         call.inputs().end());
  call.Require(graph.outputs.size() > carries.size(),
               "its body must give a condition and each carried value");
  const Tensor most = call.Has(0) ? Convert(call.Scalar(0), ElementType::kI64)
                                  : Int64s(call.builder(), {}, {INT32_MAX});
  const Tensor always = AlwaysTrue(call);
  const auto body = [&](const Tensor& turn, const Bindings& values) {
    const Bindings results =
        call.Run(graph, Concatenated({Convert(turn, ElementType::kI64), always}, values));
    return TurnOf(call, call.Has(1) ? AsTruth(call.TensorIn(results[0])) : always, results, 1,
                  values.size());
  };
  return Looper(call, graph, Convert(Clamp(0, most, INT32_MAX), ElementType::kI32),
                {call.Has(1) ? AsTruth(call[1]) : always, carries}, body)
      .Run(graph.outputs.size() - 1 - carries.size());
}

int64_t EntryOf(const Call& call, std::string_view name, size_t index) {
  const auto* list = call.Find(name, AttributeProto::Type::kIntegers);
  if (list == nullptr) return 0;
  call.Require(index < list->integers.size(), "it needs an axis and a direction for each scan");
  return list->integers[index];
}

Bindings ScanRule(const Call& call) {
  const GraphProto& graph = call.Subgraph("body");
  const size_t scanned = call.Integer("num_scan_inputs");
  const size_t states = call.inputs().size() - scanned;
  call.Require(scanned > 0 && scanned <= call.inputs().size() && graph.outputs.size() >= states,
               "num_scan_inputs does not match its inputs and its body");
  Tensors lists;
  for (size_t i = 0; i < scanned; ++i) {
    const Tensor& x = call[states + i];
    const int axis = call.Axis(EntryOf(call, "scan_input_axes", i), x.rank());
    const Tensor list = Transpose(x, Concatenated({axis}, OtherDimensions(x.rank(), {axis})));
    lists.push_back(EntryOf(call, "scan_input_directions", i) != 0 ? Reverse(list, {0}) : list);
    call.Require(list.size(0) == lists[0].size(0) && list.size(0) > 0 && list.size(0) < INT32_MAX,
                 "its scan inputs must have one length, from 1 to 2^31 - 2");
  }
  const Tensor always = AlwaysTrue(call);
  const auto body = [&](const Tensor& turn, Bindings values) {
    for (const Tensor& list : lists) values.emplace_back(Pick(list, 0, {0, {}, turn.value()}));
    return TurnOf(call, always, call.Run(graph, values), 0, states);
  };
  Bindings results =
      Looper(call, graph, Full(call.builder(), {ElementType::kI32, {}}, lists[0].size(0)),
             {always, {call.inputs().begin(), call.inputs().begin() + states}}, body)
          .Run(graph.outputs.size() - states);
  for (size_t i = 0; states + i < results.size(); ++i) {
    Tensor& y = *results[states + i].tensor;
    if (EntryOf(call, "scan_output_directions", i) != 0) y = Reverse(y, {0});
    const int axis = call.Axis(EntryOf(call, "scan_output_axes", i), y.rank());
    y = MoveDimensions(y, Concatenated({axis}, OtherDimensions(y.rank(), {axis})));
  }
  return results;
}

}  // namespace

Rules ControlRules() {
  return {
      {"If", 1, IfRule, "then_branch else_branch"},
      {"Loop", kAnyInputCount, LoopRule, "body"},
      {"Scan", kAnyInputCount, ScanRule,
       "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
       "scan_output_directions",
       9},
  };
}

}  // namespace tpuvp::compiler::onnx
