#include "firmware/compiler/passes/groups/softmax.h"

#include <algorithm>
#include <limits>

#include "firmware/compiler/ir/graph/combiners.h"
#include "firmware/compiler/passes/groups/tile_loop.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::groups {
namespace {

constexpr ElementType kF32 = ElementType::kF32;

// What a reduction by this one instruction takes along the axis, if that is what `result` is.
std::optional<Element> Reduced(const Element& result, std::string_view mnemonic, int axis,
                               bool (*starts_well)(float)) {
  const Node& node = *result.value.node;
  const auto* reduce = node.As<op::Reduce>();
  if (reduce == nullptr || reduce->dimensions.size() != 1 ||
      SoleInstructionOf(node.regions[0]) != FindVectorOp(mnemonic))
    return std::nullopt;
  const int dimension = reduce->dimensions[0];
  const std::optional<float> start = result.Operand(1).Constant();
  if (!start || !starts_well(*start) ||
      node.operands[0].shape()[dimension] != (*result.axis_extents)[axis])
    return std::nullopt;
  Element input = result.Operand(0);
  input.index.insert(input.index.begin() + dimension, Affine::OfAxis(axis));
  return input.Source();
}

// Of `powers / sum` or `powers * (1 / sum)`.
std::optional<Element> DivisorOf(const Element& weight) {
  if (weight.Is("v.fdiv")) return weight.Operand(1).Source();
  if (!weight.Is("v.fmul")) return std::nullopt;
  const Element factor = weight.Operand(1).Source();
  if (!factor.Is("v.fdiv") || factor.Operand(0).Constant() != 1.0F) return std::nullopt;
  return factor.Operand(1).Source();
}

// The x of exp(x - max x) / sum exp(x - max x).
std::optional<Element> ScoresOf(const Element& weight, int axis) {
  const std::optional<Element> sum = DivisorOf(weight);
  if (!sum) return std::nullopt;
  const Element power = weight.Operand(0).Source();
  if (!power.Is("v.exp") || !(SummedAlong(*sum, axis) == power)) return std::nullopt;
  const Element shifted = power.Operand(0).Source();
  if (!shifted.Is("v.fsub")) return std::nullopt;
  const auto is_low = [](float start) { return start <= kHiddenScoreBound; };
  Element peak = shifted.Operand(1).Source();
  for (const int side : {0, 1}) {
    if (peak.Is("v.fmax") && is_low(peak.Operand(side).Constant().value_or(0)))
      peak = peak.Operand(1 - side).Source();
  }
  if (!(Reduced(peak, "v.fmax", axis, is_low) == shifted.Operand(0).Source())) return std::nullopt;
  return shifted.Operand(0);
}

// Whether each dimension is all of one axis, and every axis has one.
bool IsPermutation(const Element& element) {
  const Shape& shape = element.value.shape();
  std::vector<bool> used(element.axis_extents->size());
  for (size_t i = 0; i < shape.size(); ++i) {
    const Affine& position = element.index[i];
    if (shape[i] == 1) continue;
    if (position.steps.size() != 1) return false;
    const int axis = position.steps.begin()->first;
    if (!(position == Affine::OfAxis(axis)) || (*element.axis_extents)[axis] != shape[i] ||
        used[axis])
      return false;
    used[axis] = true;
  }
  return ElementCount(shape) == ElementCount(*element.axis_extents);
}

Value FloatSplat(GraphBuilder& builder, const Shape& shape, float value) {
  return builder.Splat({kF32, shape}, BitCast<uint32_t>(value));
}

Value RoundedTo(GraphBuilder& builder, ElementType type, Value x) {
  return type == kF32 ? x : builder.Lane("v.round." + std::string(NameOf(type)), type, {x});
}

Shape Without(Shape shape, int dimension) {
  shape.erase(shape.begin() + dimension);
  return shape;
}

Value ReduceAlong(GraphBuilder& builder, Value x, int dimension, std::string_view mnemonic,
                  float start) {
  return builder.AddCombining(
      op::Reduce{{dimension}}, {builder.Lane("v.move", kF32, {x}), FloatSplat(builder, {}, start)},
      {{kF32, Without(x.shape(), dimension)}},
      [&](const Values& pair) { return Values{builder.Lane(mnemonic, kF32, pair)}; })[0];
}

Value SpreadAlong(GraphBuilder& builder, Value reduced, const Shape& shape, int dimension) {
  Positions positions = SamePositions(shape.size());
  positions.erase(positions.begin() + dimension);
  return builder.View(reduced, shape, positions);
}

// Finite, so that a tile of hidden scores gives no infinity minus infinity.
constexpr float kLowestPeak = std::numeric_limits<float>::lowest();

}  // namespace

std::optional<Element> SummedAlong(const Element& total, int axis) {
  return Reduced(total, "v.fadd", axis, [](float start) { return start == 0; });
}

Value DividedBySum(GraphBuilder& builder, Value x, int dimension) {
  const Value total = ReduceAlong(builder, x, dimension, "v.fadd", 0);
  return RoundedTo(builder, x.element(),
                   builder.Lane("v.fdiv", kF32,
                                {builder.Lane("v.move", kF32, {x}),
                                 SpreadAlong(builder, total, x.shape(), dimension)}));
}

std::optional<SoftmaxSum> SoftmaxSum::Of(const Chain& chain) {
  SoftmaxSum sum;
  const Node& matmul = *(sum.matmul_ = chain.narrowing);
  const op::Dot& dot = *matmul.As<op::Dot>();
  sum.weights_operand_ = chain.between.count(matmul.operands[0].node) != 0 ? 0 : 1;
  const ElementType type = sum.weights().element();
  if (dot.lhs_contracting.size() != 1 ||
      chain.between.count(matmul.operands[1 - sum.weights_operand_].node) != 0 ||
      (type != kF32 && type != ElementType::kBf16 && type != ElementType::kF16)) {
    return std::nullopt;
  }
  const int summed[] = {dot.lhs_contracting[0], dot.rhs_contracting[0]};
  sum.key_dimension_ = summed[sum.weights_operand_];
  sum.values_key_dimension_ = summed[1 - sum.weights_operand_];

  const Element weight = Element::Anywhere(sum.weights(), &sum.weights().shape()).Source();
  const std::optional<Element> scores = ScoresOf(weight, sum.key_dimension_);
  if (!scores || sum.key_count() == 1 || !IsPermutation(*scores) ||
      chain.between.count(scores->value.node) == 0)
    return std::nullopt;
  sum.scores_ = scores->value;
  sum.scores_index_ = scores->index;
  sum.softmax_origin_ = weight.value.node->origin;
  if (!chain.CanSlice(*sum.scores_.node, sum.ScoreDimension(sum.key_dimension_)))
    return std::nullopt;
  return sum;
}

int SoftmaxSum::ScoreDimension(int weights_dimension) const {
  const auto found =
      std::find(scores_index_.begin(), scores_index_.end(), Affine::OfAxis(weights_dimension));
  return found == scores_index_.end() ? kUnused : found - scores_index_.begin();
}

std::optional<PositionMask> SoftmaxSum::MaskAlong(int dimension) const {
  return PositionMask::Of({scores_, scores_index_, &weights().shape()},
                          OperandDimension(*matmul_, weights_operand_, dimension), key_dimension_);
}

std::vector<Slicer::Request> SoftmaxSum::Requests(const Cut& cut) const {
  Cut of_scores = OperandCut(*matmul_, weights_operand_, cut);
  of_scores.back() = key_dimension_;
  for (int& dimension : of_scores) dimension = ScoreDimension(dimension);
  Cut of_values = OperandCut(*matmul_, 1 - weights_operand_, cut);
  of_values.back() = values_key_dimension_;
  return {{scores_, of_scores}, {matmul_->operands[1 - weights_operand_], of_values}};
}

// A statistic has the scores' dimensions, without the keys'.
Value SoftmaxSum::AlongResult(GraphBuilder& builder, Value statistic, const Shape& shape) const {
  Positions positions(scores_index_.size());
  for (size_t dimension = 0; dimension < shape.size(); ++dimension) {
    const int of_scores = ScoreDimension(OperandDimension(*matmul_, weights_operand_, dimension));
    if (of_scores != kUnused) positions[of_scores] = Position::Along(dimension);
  }
  positions.erase(positions.begin() + ScoreDimension(key_dimension_));
  return builder.View(statistic, shape, positions);
}

// With s the tile's scores and v its values, the state advances as
//
//   peak'  = max(peak, max s)            kept = exp(peak - peak')       p = exp(s - peak')
//   total' = kept total + sum p          sums' = kept sums + p v
Values SoftmaxSum::Step(GraphBuilder& builder, Slicer slicer, const Cut& cut,
                        const Values& state) const {
  const auto [peak, total, sums] = std::tie(state[0], state[1], state[2]);
  const auto apply = [&](std::string_view mnemonic, const Values& operands) {
    return builder.Lane(mnemonic, kF32, operands);
  };
  const std::vector<Slicer::Request> requests = Requests(cut);
  const Value scores = builder.Barrier(slicer.TileOf(requests[0].first, requests[0].second));
  const Value values = slicer.TileOf(requests[1].first, requests[1].second);
  const int keys = ScoreDimension(key_dimension_);

  builder.ResumeOrigin(softmax_origin_);
  const Value new_peak =
      apply("v.fmax", {peak, ReduceAlong(builder, scores, keys, "v.fmax", kLowestPeak)});
  const Value shifted = apply(
      "v.fsub", {apply("v.move", {scores}), SpreadAlong(builder, new_peak, scores.shape(), keys)});
  const Value powers =
      builder.Barrier(RoundedTo(builder, weights().element(), apply("v.exp", {shifted})));
  const Value kept = apply("v.exp", {apply("v.fsub", {peak, new_peak})});
  const Value new_total = apply(
      "v.fadd", {apply("v.fmul", {total, kept}), ReduceAlong(builder, powers, keys, "v.fadd", 0)});

  builder.ResumeOrigin(matmul_->origin);
  Cut of_weights = OperandCut(*matmul_, weights_operand_, cut);
  of_weights.back() = key_dimension_;
  Positions as_weights(scores_index_.size());
  for (size_t i = 0; i < as_weights.size(); ++i) {
    if (!scores_index_[i].steps.empty())
      as_weights[i] = Position::Along(scores_index_[i].steps.begin()->first);
  }
  Values factors = {values, values};
  factors[weights_operand_] =
      builder.View(powers, slicer.TileShape(weights(), of_weights), as_weights);
  const Value added = builder.Add(matmul_->operation, factors, sums.type());
  return {
      new_peak, new_total,
      apply("v.fadd", {apply("v.fmul", {sums, AlongResult(builder, kept, sums.shape())}), added})};
}

Value SoftmaxSum::Emit(GraphBuilder& builder, const Slicer& slicer, const Cut& cut,
                       const KeyTiles& tiles) const {
  const int key_axis = cut.size() - 1;
  const Shape rows =
      Without(slicer.TileShape(scores_, Requests(cut)[0].second), ScoreDimension(key_dimension_));
  const Shape shape = slicer.TileShape(matmul_->result(), cut);
  builder.ResumeOrigin(softmax_origin_);
  Values state = {FloatSplat(builder, rows, kLowestPeak), FloatSplat(builder, rows, 0),
                  FloatSplat(builder, shape, 0)};
  const auto add_tiles = [&](Value first, Value end, int64_t size) {
    state = CountedLoop(builder, {}, first, end, state, [&](Value tile, const Values& carried) {
      const Window keys{WithConstant(builder, "v.mul", tile, tiles.size), size};
      return Step(builder, slicer.With(key_axis, keys), cut, carried);
    });
  };
  const int64_t whole_tiles = key_count() / tiles.size;
  const int64_t rest = key_count() % tiles.size;
  add_tiles(tiles.first,
            rest > 0 ? WithConstant(builder, "v.min", tiles.end, whole_tiles) : tiles.end,
            tiles.size);
  if (rest > 0) add_tiles(ScalarConstant(builder, whole_tiles), tiles.end, rest);
  builder.ResumeOrigin(matmul_->origin);
  const Value mean =
      builder.Lane("v.fdiv", kF32, {state[2], AlongResult(builder, state[1], shape)});
  return RoundedTo(builder, matmul_->types[0].element, mean);
}

}  // namespace tpuvp::compiler::groups
