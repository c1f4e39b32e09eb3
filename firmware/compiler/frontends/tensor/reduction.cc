#include "firmware/compiler/frontends/tensor/reduction.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/phases.h"
#include "firmware/compiler/ir/graph/combiners.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr size_t kMaxReducedDimensions = 3;
// A shorter sweep costs less than starting a second kernel.
constexpr int64_t kLongSweep = 512;
// A kernel holds this many times Limits::reduce_elements when it keeps the minor dimension.
constexpr int64_t kColumnAllowance = 8;
// Up to here, folding each cumulative window by itself costs no more than a scan with flags.
constexpr int64_t kShortWindow = 16;

template <typename Function>
Tensors Each(Tensors tensors, Function function) {
  for (Tensor& tensor : tensors) tensor = function(tensor);
  return tensors;
}

Tensors SliceEach(const Tensors& tensors, int dimension, int64_t start, int64_t count) {
  return Each(tensors, [&](const Tensor& x) { return SliceAlong(x, dimension, start, count); });
}

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool IsIdempotent(std::string_view mnemonic) {
  return IsOneOf(mnemonic,
                 {"v.fmin", "v.fmax", "v.min", "v.max", "v.minu", "v.maxu", "v.and", "v.or"});
}
bool IsSum(std::string_view mnemonic) { return IsOneOf(mnemonic, {"v.fadd", "v.add", "v.xor"}); }
bool IsProduct(std::string_view mnemonic) { return IsOneOf(mnemonic, {"v.fmul", "v.mul"}); }

// In any order, and in any grouping but for rounding.
bool IsReorderable(std::string_view mnemonic) {
  return IsIdempotent(mnemonic) || IsSum(mnemonic) || IsProduct(mnemonic);
}

// A divisor of `size` not far below `limit` if there is one, since it leaves no remainder.
int64_t ChunkSize(int64_t size, int64_t limit) {
  for (int64_t chunk = limit; chunk > std::max<int64_t>(limit / 4, 1); --chunk) {
    if (size % chunk == 0) return chunk;
  }
  return limit;
}

// Splits a reduction or a scan into stages that each fit a kernel and keep the lanes busy.
class Stages {
 public:
  Stages(const Tensors& starts, const TensorFunction& combine)
      : builder_(starts[0].builder()), combine_(combine), identities_(starts) {
    const Tensor& start = starts[0];
    if (starts.size() > 1 || start.wide()) return;
    const VectorOpInfo* sole = builder_.SoleInstruction(Body(), start.element());
    const std::string_view name = sole != nullptr ? sole->mnemonic : "";
    crosses_lanes_ = CrossLaneForm(sole) != nullptr;
    // To a minimum, a maximum, an and or an or, repeating the start makes no difference.
    if (IsSum(name)) identities_[0] = FullLike(start, 0);
    if (IsProduct(name)) identities_[0] = FullLike(start, 1);
  }

  Tensors Reduce(const Tensors& inputs, const Tensors& starts, const Dimensions& dimensions) {
    const Shape shape = inputs[0].shape();
    const Shape kept = SizesOf(shape, OtherDimensions(shape.size(), dimensions));
    const int64_t length = ElementCount(SizesOf(shape, dimensions));
    if (length <= 1 || inputs[0].empty()) {
      const Tensors spread = Each(starts, [&](const Tensor& x) { return Broadcast(x, kept); });
      if (inputs[0].empty()) return spread;
      return Combine(combine_, spread,
                     Each(inputs, [&](const Tensor& x) { return Reshape(x, kept); }));
    }
    Dimensions swept;
    std::copy_if(dimensions.begin(), dimensions.end(), std::back_inserter(swept),
                 [&](int dimension) { return shape[dimension] > 1; });
    if (swept != dimensions) return ReduceAndReshape(inputs, starts, swept, kept);

    const int64_t limit = SweepLimit(shape, swept, crosses_lanes_);
    if (length <= limit && swept.size() <= kMaxReducedDimensions) {
      return AddNode(op::Reduce{swept}, inputs, starts, kept);
    }
    Dimensions inner = swept;
    while (inner.size() > kMaxReducedDimensions || ElementCount(SizesOf(shape, inner)) > limit) {
      inner.erase(inner.begin());
    }
    if (inner.empty()) return ReduceInChunks(inputs, starts, swept, limit);
    swept.resize(swept.size() - inner.size());
    return Reduce(Each(Reduce(inputs, identities_, inner), Barrier), starts, swept);
  }

  Tensors Scan(const Tensors& inputs, const Tensors& starts, int dimension) {
    const Shape shape = inputs[0].shape();
    const int64_t length = shape[dimension];
    if (inputs[0].empty()) return inputs;
    const int64_t limit = SweepLimit(shape, {dimension}, /*crosses_lanes=*/false);
    if (length <= limit) return AddNode(op::Scan{dimension}, inputs, starts, shape);

    const int64_t chunk = ChunkSize(length, limit);
    const int64_t chunks = CeilDiv(length, chunk);
    Tensors split;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Padding tail{0, chunks * chunk - length};
      split.push_back(
          SplitDimension(PadAlong(inputs[i], identities_[i], dimension, tail), dimension, chunks));
    }
    const Tensors within = Scan(split, identities_, dimension + 1);
    const auto last = [&](const Tensor& x) { return Pick(x, dimension + 1, {chunk - 1}); };
    Tensors before = Scan(Each(within, last), starts, dimension);
    for (size_t i = 0; i < before.size(); ++i) {
      before[i] = Broadcast(PadAlong(before[i], starts[i], dimension, {1, -1}), split[0].shape(),
                            OtherDimensions(split[0].rank(), {dimension + 1}));
    }
    const auto merge = [&](const Tensor& x) { return Barrier(MergeDimensions(x, dimension)); };
    return SliceEach(Each(Combine(combine_, before, within), merge), dimension, 0, length);
  }

 private:
  RegionBody Body() const {
    return OnParts(Concatenated(identities_, identities_), [this](const Tensors& scalars) {
      const auto middle = scalars.begin() + identities_.size();
      return Combine(combine_, {scalars.begin(), middle}, {middle, scalars.end()});
    });
  }

  // How many elements one stage may sweep.
  int64_t SweepLimit(const Shape& shape, const Dimensions& swept, bool crosses_lanes) const {
    const Limits& limits = builder_.limits();
    int64_t limit = limits.reduce_elements;
    const int64_t columns = ElementCount({shape.begin() + swept.back() + 1, shape.end()});
    limit = std::min(limit, kColumnAllowance * limit / std::min(columns, limits.lanes));
    const int64_t length = ElementCount(SizesOf(shape, swept));
    const int64_t rows = ElementCount(shape) / length;
    if (!crosses_lanes && length > kLongSweep && rows < limits.lanes) {
      limit = std::min(limit, static_cast<int64_t>(std::sqrt(length)));
    }
    return std::max<int64_t>(limit, 2);
  }

  Tensors AddNode(Operation operation, Tensors inputs, const Tensors& starts, const Shape& shape) {
    // A region that compares must see the values that a store would keep.
    if (!crosses_lanes_) inputs = Each(inputs, Rounded);
    std::vector<TensorType> types;
    for (const Value part : PartsOf(starts)) types.push_back({part.element(), shape});
    return FromParts(
        starts, builder_.AddCombining(std::move(operation), PartsOf(Concatenated(inputs, starts)),
                                      std::move(types), Body()));
  }

  Tensors ReduceAndReshape(const Tensors& inputs, const Tensors& starts,
                           const Dimensions& dimensions, const Shape& shape) {
    return Each(Reduce(inputs, starts, dimensions),
                [&](const Tensor& x) { return Reshape(x, shape); });
  }

  // For a last reduced dimension that is too long by itself.
  Tensors ReduceInChunks(const Tensors& inputs, const Tensors& starts, const Dimensions& swept,
                         int64_t limit) {
    const int last = swept.back();
    const int64_t size = inputs[0].size(last);
    const int64_t chunk = ChunkSize(size, limit);
    const int64_t whole = size - size % chunk;
    const auto split = [&](const Tensor& x) { return SplitDimension(x, last, size / chunk); };
    Tensors partials =
        Reduce(Each(SliceEach(inputs, last, 0, whole), split), identities_, {last + 1});
    if (whole < size) {
      const Tensors rest =
          Reduce(SliceEach(inputs, last, whole, size - whole), identities_, {last});
      for (size_t i = 0; i < rest.size(); ++i) {
        Shape shape = partials[i].shape();
        shape[last] = 1;
        partials[i] = Concatenate({partials[i], Reshape(rest[i], shape)}, last);
      }
    }
    return Reduce(Each(partials, Barrier), starts, swept);
  }

  GraphBuilder& builder_;
  const TensorFunction& combine_;
  Tensors identities_;
  bool crosses_lanes_ = false;
};

void RequireStarts(const Tensors& inputs, const Tensors& starts) {
  RequireSameShapes(inputs);
  std::vector<TensorType> scalars;
  for (const Tensor& input : inputs) scalars.push_back({input.element(), {}});
  RequireTypes(inputs[0].builder(), "the initial values are", TypesOf(starts), scalars);
}

Tensors AddScalars(const Tensors& pair) { return {pair[0] + pair[1]}; }

// The mnemonic, if `combine` is one instruction on one pair of values.
std::string_view SoleMnemonic(const Tensors& starts, const TensorFunction& combine) {
  if (starts.size() > 1 || starts[0].wide()) return "";
  const RegionBody body = OnParts({starts[0], starts[0]}, [&](const Tensors& pair) {
    return Combine(combine, {pair[0]}, {pair[1]});
  });
  const VectorOpInfo* sole = starts[0].builder().SoleInstruction(body, starts[0].element());
  return sole != nullptr ? sole->mnemonic : "";
}

// Partial sums of 16-bit floats would be rounded where they are stored.
bool SumsNarrowFloats(const Tensors& starts, const TensorFunction& combine) {
  return starts[0].element() != ElementType::kF32 && SoleMnemonic(starts, combine) == "v.fadd";
}

bool SumsComplexNumbers(const Tensors& starts, const TensorFunction& combine) {
  if (starts.size() > 1 || !IsComplex(starts[0].element())) return false;
  bool sums = false;
  const auto compare = [&](const Tensors& pair) {
    sums = PartsOf(Combine(combine, {pair[0]}, {pair[1]})) == PartsOf(AddScalars(pair));
    return Tensors{};
  };
  Map(compare, {starts[0], starts[0]});
  return sums;
}

// Whether the instruction may take the start once or many times to the same effect.
bool MayRepeat(std::string_view mnemonic, const Tensor& start) {
  if (!IsSum(mnemonic) && !IsProduct(mnemonic)) return IsIdempotent(mnemonic);
  return SplatBits(start.value()) == SplatBits(FullLike(start, IsSum(mnemonic) ? 0 : 1).value());
}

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

// Gives equal numbers to values that differ only in the order of commuting operands.
class Expressions {
 public:
  int NumberOf(Value value) {
    if (const auto known = numbers_.find(value); known != numbers_.end()) return known->second;
    std::vector<int> key = {-1, value.node->id, value.index};
    const auto* lane = value.node->As<op::Lane>();
    if (lane != nullptr && ++lanes_ <= kMaxLanes) {
      key = {lane->instruction->code};
      for (const Value operand : value.node->operands) key.push_back(NumberOf(operand));
      if (IsReorderable(lane->instruction->mnemonic)) std::sort(key.begin() + 1, key.end());
    }
    return numbers_[value] = keys_.emplace(key, keys_.size()).first->second;
  }

 private:
  static constexpr int kMaxLanes = 1000;

  std::map<Value, int> numbers_;
  std::map<std::vector<int>, int> keys_;
  int lanes_ = 0;
};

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

Tensors Combine(const TensorFunction& combine, const Tensors& accumulators,
                const Tensors& elements) {
  Tensors results = Map(combine, Concatenated(accumulators, elements));
  RequireTypes(accumulators[0].builder(), "its region gives", TypesOf(results),
               TypesOf(accumulators));
  return results;
}

Tensor Decide(const TensorFunction& predicate, const Tensors& operands) {
  const Tensors results = Map(predicate, Each(operands, Rounded));
  RequireTypes(operands[0].builder(), "its region gives", TypesOf(results),
               {{ElementType::kI1, operands[0].shape()}});
  return results[0];
}

bool IsSeenToCommute(const Tensor& like, const TensorFunction& combine) {
  bool commutes = false;
  const Tensor scalar = Full(like.builder(), {like.element(), {}}, 0);
  const auto compare = [&](const Tensors& pair) {
    const Values forward = PartsOf(Combine(combine, {pair[0]}, {pair[1]}));
    const Values backward = PartsOf(Combine(combine, {pair[1]}, {pair[0]}));
    Expressions expressions;
    commutes = std::equal(forward.begin(), forward.end(), backward.begin(), [&](Value a, Value b) {
      return expressions.NumberOf(a) == expressions.NumberOf(b);
    });
    return Tensors{};
  };
  Map(compare, {scalar, scalar});
  return commutes;
}

Tensors Reduce(const Tensors& inputs, const Tensors& starts, Dimensions dimensions,
               const TensorFunction& combine) {
  RequireStarts(inputs, starts);
  RequireDimensions(inputs[0].builder(), dimensions, inputs[0].rank());
  std::sort(dimensions.begin(), dimensions.end());
  // Apart, the two sums can work across the lanes.
  if (SumsComplexNumbers(starts, combine)) {
    const Tensor real = Reduce({inputs[0].low()}, {starts[0].low()}, dimensions, AddScalars)[0];
    const Tensor imaginary =
        Reduce({inputs[0].high()}, {starts[0].high()}, dimensions, AddScalars)[0];
    return {Tensor(ElementType::kC64, real, imaginary)};
  }
  if (!SumsNarrowFloats(starts, combine)) {
    return Stages(starts, combine).Reduce(inputs, starts, dimensions);
  }
  const auto widen = [](const Tensor& x) { return Relabel(x, ElementType::kF32); };
  const Tensors sum = Reduce(Each(inputs, widen), Each(starts, widen), dimensions, AddScalars);
  return {Relabel(sum[0], starts[0].element())};
}

Tensor Sum(const Tensor& input, const Dimensions& dimensions) {
  return Reduce({input}, {Full(input.builder(), {input.element(), {}}, 0)}, dimensions,
                AddScalars)[0];
}

Tensors Scan(const Tensors& inputs, const Tensors& starts, int dimension,
             const TensorFunction& combine) {
  return Stages(starts, combine).Scan(inputs, starts, dimension);
}

Tensors ReduceWindows(const Tensors& inputs, const Tensors& starts,
                      const std::vector<Window>& windows, const TensorFunction& combine) {
  RequireStarts(inputs, starts);
  if (const std::optional<int> along = CumulativeDimension(inputs[0].shape(), windows)) {
    const Direction direction =
        windows[*along].padding.low > 0 ? Direction::kForward : Direction::kBackward;
    const std::string_view sole = SoleMnemonic(starts, combine);
    if (MayRepeat(sole, starts[0])) {
      return Oriented(Scan(Oriented(inputs, *along, direction), starts, *along, combine), *along,
                      direction);
    }
    if (windows[*along].size > kShortWindow && (sole.empty() || IsReorderable(sole))) {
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
