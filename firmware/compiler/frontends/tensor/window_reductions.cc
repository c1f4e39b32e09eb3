#include "firmware/compiler/frontends/tensor/window_reductions.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/phases.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler {
namespace {

// Up to here, folding each cumulative window by itself costs no more than a scan with flags.
constexpr int64_t kShortWindow = 16;

// A scan without a start. A flag beside each value stands in for the identity that `combine` may
// not have.
Tensors ScanWithoutStart(const Tensors& inputs, int dimension, const TensorFunction& combine) {
  GraphBuilder& builder = inputs[0].builder();
  const Tensors flagged =
      Concatenated(inputs, {Full(builder, {ElementType::kI1, inputs[0].shape()}, 1)});
  const Tensors nothing = Each(flagged, [&](const Tensor& x) {
    return Full(builder, {x.element(), {}}, 0);
  });
  Tensors results = Scan(flagged, nothing, dimension, [&](const Tensors& both) {
    const Tensors a(both.begin(), both.begin() + inputs.size());
    const Tensors b(both.begin() + flagged.size(), both.end() - 1);
    const Tensor& has_a = both[inputs.size()];
    const Tensor& has_b = both.back();
    Tensors next = Combine(combine, a, b);
    for (size_t i = 0; i < next.size(); ++i) {
      next[i] = Select(has_a, Select(has_b, next[i], a[i]), b[i]);
    }
    return Concatenated(next, {has_a | has_b});
  });
  results.pop_back();
  return results;
}

enum class Direction { kForward, kBackward };

Tensors Oriented(const Tensors& tensors, int dimension, Direction direction) {
  if (direction == Direction::kForward) return tensors;
  return Each(tensors, [&](const Tensor& x) { return Reverse(x, {dimension}); });
}

// With s for the start and n elements, a forward window i combines s n - i times and then elements
// 0 to i. A backward one combines s, elements i to n - 1, and then s i times.
Tensors CumulativeWindows(const Tensors& inputs, const Tensors& starts, int dimension,
                          Direction direction, const TensorFunction& combine) {
  const Shape& shape = inputs[0].shape();
  const int64_t length = shape[dimension];
  const auto spread = [&](const Tensor& list) { return Broadcast(list, shape, {dimension}); };
  const Tensors repeated = Each(starts, [&](const Tensor& x) { return Broadcast(x, {length}); });
  Tensors powers = ScanWithoutStart(repeated, 0, combine);
  if (direction == Direction::kForward) {
    return Combine(combine, Each(Oriented(powers, 0, Direction::kBackward), spread),
                   ScanWithoutStart(inputs, dimension, combine));
  }
  const auto swapped = [&](const Tensors& both) {
    const auto middle = both.begin() + inputs.size();
    return Combine(combine, {middle, both.end()}, {both.begin(), middle});
  };
  const Tensors suffixes =
      ScanWithoutStart(Oriented(inputs, dimension, direction), dimension, swapped);
  const Tensors unpadded =
      Combine(combine, Each(repeated, spread), Oriented(suffixes, dimension, direction));
  for (size_t i = 0; i < powers.size(); ++i) powers[i] = PadAlong(powers[i], starts[i], 0, {1, -1});
  Tensors results = Combine(combine, unpadded, Each(powers, spread));
  const Tensor is_first = Iota(inputs[0].builder(), shape, dimension) == 0;
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = Select(is_first, unpadded[i], results[i]);
  return results;
}

bool IsPlain(const Window& window) {
  return window.stride == 1 && window.dilation == 1 && window.padding.interior == 0;
}

// JAX writes a cumulative operation as a window that is as long as its dimension.
std::optional<int> CumulativeDimension(const Shape& shape, const std::vector<Window>& windows) {
  std::optional<int> found;
  for (size_t i = 0; i < windows.size(); ++i) {
    const Window& window = windows[i];
    const auto [fewer, more] = std::minmax(window.padding.low, window.padding.high);
    if (!IsPlain(window) || fewer != 0 || more != window.size - 1) return std::nullopt;
    if (window.size == 1) continue;
    if (found || window.size != shape[i]) return std::nullopt;
    found = i;
  }
  return found;
}

// For each element of each window, its number there in row-major order, or -1 for padding.
Tensor TapNumbers(const Tensor& input, const Tensor& padded, const std::vector<Window>& windows) {
  GraphBuilder& builder = input.builder();
  // The mask is small, since it is the same along every dimension without padding.
  Shape shape = padded.shape();
  for (int i = 0; i < input.rank(); ++i) {
    if (windows[i].padding.low <= 0 && windows[i].padding.high <= 0) shape[i] = 1;
  }
  Tensor is_padding = Full(builder, {ElementType::kI1, shape}, 0);
  for (int i = 0; i < input.rank(); ++i) {
    const Padding& padding = windows[i].padding;
    const Tensor at = Iota(builder, shape, i) - padding.low;
    if (padding.low > 0) is_padding = is_padding | (at < 0);
    if (padding.high > 0) is_padding = is_padding | (at >= input.size(i));
  }
  is_padding = SlideWindows(Broadcast(is_padding, padded.shape(), Range(0, input.rank())), windows);
  Tensor number = Full(builder, {ElementType::kI32, is_padding.shape()}, 0);
  for (int i = 0; i < input.rank(); ++i) {
    number = number * windows[i].size + Iota(builder, number.shape(), input.rank() + i);
  }
  return Select(is_padding, -1, number);
}

// Each element combines `source` over the windows that cover it and whose `chosen` tap it is. Those
// are the taps of a mirrored window over the dilated source, so it is split by phase.
Tensor CollectFromWindows(const Tensor& chosen, const Tensor& source, const Tensor& untouched,
                          const Tensor& start, const std::vector<Window>& windows,
                          const TensorFunction& combine) {
  if (source.empty()) return untouched;
  GraphBuilder& builder = source.builder();
  const int rank = source.rank();
  std::vector<Phases> phases;
  std::vector<Padding> padding;
  for (int i = 0; i < rank; ++i) {
    const Window& window = windows[i];
    const int64_t low = window.size - 1 - window.padding.low;
    const int64_t high =
        untouched.size(i) + window.padding.low - (source.size(i) - 1) * window.stride - 1;
    phases.push_back(PhasesOf(source, i, {window.size, 1, 1, {low, high, window.stride - 1}}));
    padding.push_back(phases[i].PaddingOf(source.size(i)));
  }
  const Tensor all_chosen =
      PadForWindows(chosen, Full(builder, {chosen.element(), {}}, -1), padding);
  const Tensor all_sources = PadForWindows(source, start, padding);
  const auto combine_hits = [&](const Tensors& x) {
    const Tensor both = Combine(combine, {x[1]}, {x[3]})[0];
    return Tensors{x[0] | x[2], Select(x[2], Select(x[0], both, x[3]), x[1])};
  };

  return AddEachRun(phases, untouched, [&](const Tensor& result, const Runs& runs) {
    const Shape shape = Concatenated(
        Concatenated(SizesOf(runs, &PhaseRun::places), SizesOf(runs, &PhaseRun::phases)),
        SizesOf(runs, &PhaseRun::taps));
    Positions read;
    Positions written;
    Tensor tap = Full(builder, {ElementType::kI32, shape}, 0);
    for (int i = 0; i < rank; ++i) {
      const PhaseRun& run = runs[i];
      read.push_back({padding[i].low + run.first_input, {{i, 1}, {2 * rank + i, 1}}, {}});
      written.push_back({run.first_output, {{i, phases[i].period}, {rank + i, 1}}, {}});
      tap = tap * windows[i].size + (windows[i].size - 1 - run.first_tap) -
            Iota(builder, shape, rank + i) * run.tap_per_phase -
            Iota(builder, shape, 2 * rank + i) * phases[i].tap_step;
    }
    const Tensor hit = Convert(View(all_chosen, shape, read), ElementType::kI32) == tap;
    const Tensors starts = {Full(builder, {ElementType::kI1, {}}, 1), start};
    return Interleave(result,
                      Reduce({hit, View(all_sources, shape, read)}, starts,
                             Range(2 * rank, 3 * rank), combine_hits)[1],
                      written);
  });
}

}  // namespace

Tensors ReduceWindows(const Tensors& inputs, const Tensors& starts,
                      const std::vector<Window>& windows, const TensorFunction& combine) {
  RequireStarts(inputs, starts);
  if (const std::optional<int> along = CumulativeDimension(inputs[0].shape(), windows)) {
    const Direction direction =
        windows[*along].padding.low > 0 ? Direction::kForward : Direction::kBackward;
    const VectorOpInfo* sole = SoleInstruction(starts, combine);
    // It may then take the start once or many times to the same effect.
    if (IsIdempotent(sole) || HasIdentity(sole, starts[0])) {
      return Oriented(Scan(Oriented(inputs, *along, direction), starts, *along, combine), *along,
                      direction);
    }
    if (windows[*along].size > kShortWindow && (sole == nullptr || IsReorderable(sole))) {
      return CumulativeWindows(inputs, starts, *along, direction, combine);
    }
  }
  Tensors views;
  for (size_t i = 0; i < inputs.size(); ++i) {
    views.push_back(SlideWindows(PadForWindows(inputs[i], starts[i], windows), windows));
  }
  return Reduce(views, starts, Range(windows.size(), 2 * windows.size()), combine);
}

Tensor SelectAndScatter(const Tensor& input, const Tensor& source, const Tensor& start,
                        const std::vector<Window>& windows, const TensorFunction& prefer_first,
                        const TensorFunction& combine) {
  GraphBuilder& builder = input.builder();
  const int rank = input.rank();
  const Tensor zero = Full(builder, {input.element(), {}}, 0);
  const Tensor padded = PadForWindows(input, zero, windows);
  const Tensor taps = TapNumbers(input, padded, windows);
  const Tensor chosen = Reduce(
      {SlideWindows(padded, windows), taps}, {zero, Full(builder, {ElementType::kI32, {}}, -1)},
      Range(rank, 2 * rank), [&](const Tensors& x) {
        const Tensor keep = (x[3] < 0) | ((x[1] >= 0) & Decide(prefer_first, {x[0], x[2]}));
        return Tensors{Select(keep, x[0], x[2]), Select(keep, x[1], x[3])};
      })[1];
  RequireTypes(builder, "the source is", {source.type()}, {{start.element(), chosen.shape()}});

  const int64_t tap_count = ElementCount(SizesOf(taps.shape(), Range(rank, 2 * rank)));
  const ElementType tap_type = tap_count <= INT8_MAX ? ElementType::kI8 : ElementType::kI32;
  return CollectFromWindows(Convert(chosen, tap_type), source, Broadcast(start, input.shape()),
                            start, windows, combine);
}

}  // namespace tpuvp::compiler
