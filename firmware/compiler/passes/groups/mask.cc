#include "firmware/compiler/passes/groups/mask.h"

#include <algorithm>
#include <array>

#include "firmware/compiler/ir/graph/builder.h"
#include "firmware/compiler/ir/graph/folding.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::groups {
namespace {

constexpr size_t kMaxMaskTerms = 64;
constexpr Interval kAnyWord = {INT32_MIN, INT32_MAX};
constexpr Interval kAnyTruth = {0, 1};

// What leaves 32 bits wraps, and so may be anything.
Interval Wrapped(Interval x) { return x.low < INT32_MIN || x.high > INT32_MAX ? kAnyWord : x; }

Interval AsUnsigned(Interval x) {
  constexpr int64_t kWrap = int64_t{1} << 32;
  if (x.low >= 0) return x;
  return x.high < 0 ? Interval{x.low + kWrap, x.high + kWrap} : Interval{0, kWrap - 1};
}

Interval Times(Interval a, Interval b) {
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

Interval Below(Interval a, Interval b) { return {a.high < b.low, a.low < b.high}; }
Interval Negated(Interval truth) { return {1 - truth.high, 1 - truth.low}; }
Interval Least(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::min(a.high, b.high)};
}
Interval Most(Interval a, Interval b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }
Interval Differ(Interval a, Interval b) { return Most(Below(a, b), Below(b, a)); }

// Nothing for an instruction that masks do not use.
std::optional<Interval> Evaluate(uint8_t code, Interval a, Interval b, Interval c) {
  const bool are_natural = a.low >= 0 && b.low >= 0;
  const bool are_truths = are_natural && a.high <= 1 && b.high <= 1;
  // The bits of such floats compare as the floats do.
  const bool are_numbers = are_natural && std::max(a.high, b.high) <= BitCast<int32_t>(1.0F);
  // clang-format off
  switch (code) {
    case VectorCode("v.add"): return Wrapped({a.low + b.low, a.high + b.high});
    case VectorCode("v.sub"): return Wrapped({a.low - b.high, a.high - b.low});
    case VectorCode("v.mul"): return Wrapped(Times(a, b));
    case VectorCode("v.div"):
    case VectorCode("v.divu"): return are_natural && b.low > 0 ? Interval{a.low / b.high, a.high / b.low} : kAnyWord;
    case VectorCode("v.min"): return Least(a, b);
    case VectorCode("v.max"): return Most(a, b);
    case VectorCode("v.minu"): return are_natural ? Least(a, b) : kAnyWord;
    case VectorCode("v.maxu"): return are_natural ? Most(a, b) : kAnyWord;
    case VectorCode("v.and"): return are_truths ? Least(a, b) : kAnyWord;
    case VectorCode("v.or"): return are_truths ? Most(a, b) : kAnyWord;
    case VectorCode("v.xor"): return are_truths ? Differ(a, b) : kAnyWord;
    case VectorCode("v.ne"): return Differ(a, b);
    case VectorCode("v.eq"): return Negated(Differ(a, b));
    case VectorCode("v.lt"): return Below(a, b);
    case VectorCode("v.le"): return Negated(Below(b, a));
    case VectorCode("v.fne"): return are_numbers ? Differ(a, b) : kAnyTruth;
    case VectorCode("v.feq"): return are_numbers ? Negated(Differ(a, b)) : kAnyTruth;
    case VectorCode("v.flt"): return are_numbers ? Below(a, b) : kAnyTruth;
    case VectorCode("v.ltu"): return Below(AsUnsigned(a), AsUnsigned(b));
    case VectorCode("v.leu"): return Negated(Below(AsUnsigned(b), AsUnsigned(a)));
    case VectorCode("v.select"):
      if (a.low > 0 || a.high < 0) return b;
      return a.low == a.high ? c : Interval{std::min(b.low, c.low), std::max(b.high, c.high)};
    default: return std::nullopt;
  }
  // clang-format on
}

struct HidingSelect {
  Element condition;
  bool hides_where_true;
};

// The select that hides scores, or that makes a bias which does. They are scaled afterwards.
std::optional<HidingSelect> HidingSelectOf(const Element& scores, float scale = 1) {
  const Element source = scores.Source();
  if (source.Is("v.fadd")) {
    const std::optional<HidingSelect> select = HidingSelectOf(source.Operand(1), scale);
    return select ? select : HidingSelectOf(source.Operand(0), scale);
  }
  if (source.Is("v.fmul") || source.Is("v.fdiv")) {
    const float number = source.Operand(1).Constant().value_or(0);
    if (number <= 0) return std::nullopt;
    return HidingSelectOf(source.Operand(0), source.Is("v.fmul") ? scale * number : scale / number);
  }
  const auto hides = [&](int operand) {
    return scale * source.Operand(operand).Constant().value_or(0) <= kHiddenScoreBound;
  };
  if (!source.Is("v.select") || hides(1) == hides(2)) return std::nullopt;
  return HidingSelect{source.Operand(0), hides(1)};
}

// Of an iota, or of a constant that counts as one does.
std::optional<Affine> CountOf(const Element& element) {
  const Node& node = *element.value.node;
  if (const auto* iota = node.As<op::Iota>()) return element.index[iota->dimension];
  const auto* constant = node.As<op::Constant>();
  if (constant == nullptr || constant->weights || element.value.element() != ElementType::kI32)
    return std::nullopt;
  for (int64_t i = 0; i < ElementCount(element.value.shape()); ++i) {
    if (LaneBitsAt(ElementType::kI32, constant->bytes, i) != i) return std::nullopt;
  }
  return Flatten(element.index, element.value.shape());
}

// Floats are followed as their bits, and only while they are 0 or 1, which no conversion rounds.
bool IsFollowed(const Element& element) {
  if (!IsFloat(element.value.element()) || element.Is("v.select")) return true;
  const std::optional<uint32_t> bits = SplatBits(element.value);
  return bits == 0U || bits == BitCast<uint32_t>(1.0F);
}

}  // namespace

std::optional<PositionMask> PositionMask::Of(const Element& scores, int query_axis, int key_axis) {
  const std::optional<HidingSelect> select = HidingSelectOf(scores);
  PositionMask mask;
  if (!select || !mask.Add(select->condition, query_axis, key_axis)) return std::nullopt;
  mask.shows_where_true_ = !select->hides_where_true;
  // A query that sees no key weighs them all alike, so none could be skipped.
  const std::vector<int64_t>& extents = *scores.axis_extents;
  for (int64_t query = 0; query < extents[query_axis]; ++query) {
    if (!mask.ShowsSomeKey(query, {0, extents[key_axis] - 1})) return std::nullopt;
  }
  return mask;
}

std::optional<int> PositionMask::Add(const Element& element, int query_axis, int key_axis) {
  const Element source = element.Source();
  const Node& node = *source.value.node;
  if (!IsFollowed(source)) return std::nullopt;
  Term term{VectorCode("v.iota")};
  if (const std::optional<uint32_t> bits = SplatBits(source.value)) {
    term.constant = static_cast<int32_t>(*bits);
  } else if (std::optional<Affine> count = CountOf(source)) {
    Affine& position = *count;
    term = {
        term.code, {}, position.constant, position.StepOf(query_axis), position.StepOf(key_axis)};
    position.steps.erase(query_axis);
    position.steps.erase(key_axis);
    if (!position.steps.empty() || !position.dynamic.empty()) return std::nullopt;
  } else if (const auto* lane = node.As<op::Lane>();
             lane && Evaluate(lane->instruction->code, {}, {}, {})) {
    term.code = lane->instruction->code;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const std::optional<int> operand = Add(source.Operand(i), query_axis, key_axis);
      if (!operand) return std::nullopt;
      term.operands.push_back(*operand);
    }
  } else {
    return std::nullopt;
  }
  if (terms_.size() == kMaxMaskTerms) return std::nullopt;
  terms_.push_back(std::move(term));
  return terms_.size() - 1;
}

Interval PositionMask::Shows(Interval queries, Interval keys) const {
  std::array<Interval, kMaxMaskTerms> values;
  for (size_t i = 0; i < terms_.size(); ++i) {
    const Term& term = terms_[i];
    if (term.operands.empty()) {
      const Interval down = Times(queries, {term.query_step, term.query_step});
      const Interval across = Times(keys, {term.key_step, term.key_step});
      values[i] =
          Wrapped({term.constant + down.low + across.low, term.constant + down.high + across.high});
    } else {
      values[i] = *Evaluate(term.code, values[term.operands[0]], values[term.operands[1]],
                            values[term.operands.back()]);
    }
  }
  const Interval truth = Differ(values[terms_.size() - 1], {0, 0});
  return shows_where_true_ ? truth : Negated(truth);
}

bool PositionMask::ShowsSomeKey(int64_t query, Interval keys) const {
  const Interval shows = Shows({query, query}, keys);
  if (shows.low == shows.high || keys.low == keys.high) return shows.low == 1;
  const int64_t middle = (keys.low + keys.high) / 2;
  return ShowsSomeKey(query, {keys.low, middle}) || ShowsSomeKey(query, {middle + 1, keys.high});
}

}  // namespace tpuvp::compiler::groups
