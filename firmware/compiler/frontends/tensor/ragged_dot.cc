#include "firmware/compiler/frontends/tensor/ragged_dot.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/ir/graph/folding.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// Each tile reads its group's weights again, so there are tiles of several lengths, and one tile
// takes a whole group of up to twice the mean size.
constexpr int64_t kTileLengths = 4;
constexpr int64_t kTileAlignment = 32;
constexpr int64_t kLongestTileStep = 512;

std::optional<int> PlaceIn(const Dimensions& dimensions, int dimension) {
  const auto found = std::find(dimensions.begin(), dimensions.end(), dimension);
  return found != dimensions.end() ? std::optional<int>(found - dimensions.begin()) : std::nullopt;
}

Positions StartingAt(int rank, int dimension, const Tensor& start) {
  Positions positions = SamePositions(rank);
  positions[dimension].dynamic = start.value();
  return positions;
}

Tensor SliceFrom(const Tensor& x, int dimension, const Tensor& start, int64_t count) {
  Shape shape = x.shape();
  shape[dimension] = count;
  return View(x, shape, StartingAt(x.rank(), dimension, start));
}

// As they are once `split` has become two dimensions, of which they then name the second.
Dimensions AfterSplitting(Dimensions dimensions, int split) {
  for (int& dimension : dimensions) dimension += dimension >= split;
  return dimensions;
}

std::optional<std::vector<int64_t>> ConstantSizes(const Tensor& sizes) {
  std::vector<int64_t> known(ElementCount(sizes.shape()));
  const auto lane = [&](Value part, size_t index) -> std::optional<uint32_t> {
    const auto* constant = part.node->As<op::Constant>();
    return constant != nullptr ? LaneBitsAt(part.element(), constant->bytes, index)
                               : SplatBits(part);
  };
  for (size_t i = 0; i < known.size(); ++i) {
    const std::optional<uint32_t> low = lane(sizes.low().value(), i);
    if (!low || (sizes.wide() && lane(sizes.high().value(), i) != 0U)) return std::nullopt;
    const bool has_sign = IsSigned(sizes.low().element());
    known[i] = has_sign ? std::max(static_cast<int32_t>(*low), 0) : int64_t{*low};
  }
  return known;
}

// Where each group starts, and then where the last one ends.
Tensor GroupBounds(const Tensor& sizes, int64_t length) {
  const bool fits_i32 = sizes.element() == ElementType::kI32 || BytesOf(sizes.element()) < 4;
  const Tensor counts =
      Convert(Clamp(0, Convert(sizes, fits_i32 ? ElementType::kI32 : ElementType::kI64), length),
              ElementType::kU32);
  const Tensor zero = Full(sizes.builder(), {ElementType::kU32, {}}, 0);
  const Tensor ends = Scan({counts}, {zero}, 0, [&](const Tensors& pair) {
    return Tensors{Minimum(pair[0] + pair[1], length)};
  })[0];
  return Barrier(Convert(PadAlong(ends, zero, 0, {1}), ElementType::kI32));
}

// The part of a group that one matmul takes.
struct RaggedTile {
  Tensor first;
  int64_t length;
  // Whether the tile may reach back over earlier positions, so as to end within the operand.
  bool is_clamped;
};

class RaggedMatmul {
 public:
  RaggedMatmul(const RaggedDimensions& dimensions, ElementType result, const Tensor& lhs,
               const Tensor& rhs)
      : dot_(dimensions.dot),
        ragged_(dimensions.lhs_ragged),
        rhs_group_(dimensions.rhs_group),
        result_(result),
        lhs_kept_(Concatenated(
            dot_.lhs_batch,
            OtherDimensions(lhs.rank(), Concatenated(dot_.lhs_batch, dot_.lhs_contracting)))) {
    Dimensions rhs_named = Concatenated(dot_.rhs_batch, dot_.rhs_contracting);
    if (rhs_group_) rhs_named.push_back(*rhs_group_);
    RequireDimensions(lhs.builder(), rhs_named, rhs.rank());
    rhs_free_ = OtherDimensions(rhs.rank(), rhs_named);
    lhs.Require(rhs_group_.has_value() == PlaceIn(lhs_kept_, ragged_).has_value(),
                "rhs needs a group dimension if, and only if, the ragged one is a free dimension");
    // Group sizes may differ along the batch, and along the dimensions of its kind before the
    // ragged one.
    const Dimensions order =
        rhs_group_ ? lhs_kept_ : Concatenated(dot_.lhs_batch, dot_.lhs_contracting);
    varying_.assign(order.begin(), std::find(order.begin(), order.end(), ragged_));
  }

  Tensor Multiply(const Tensor& lhs, const Tensor& rhs, const Tensor& sizes) const {
    const int64_t groups = sizes.shape().back();
    lhs.Require(!rhs_group_ || rhs.size(*rhs_group_) == groups,
                "it needs a size for each group of rhs");
    const Tensor zeros = Zeros(lhs, rhs, groups, result_);
    if (lhs.empty() || rhs.empty() || sizes.empty()) return zeros;
    if (sizes.rank() > 1) return ForEachListOfSizes(lhs, rhs, sizes, zeros);
    if (const auto known = ConstantSizes(sizes)) return OfConstantSizes(lhs, rhs, *known);
    const Tensor bounds = GroupBounds(sizes, lhs.size(ragged_));
    return Repeat(groups, {zeros}, [&](const Tensor& group, const Tensors& carries) {
      const Tensor start = Pick(bounds, 0, {0, {}, group.value()});
      const Tensor end = Pick(bounds, 0, {1, {}, group.value()});
      const Tiles tiles{lhs.size(ragged_), groups, start, end};
      if (rhs_group_)
        return Tensors{
            WithRowsOfGroup(lhs, SliceFrom(rhs, *rhs_group_, group, 1), tiles, carries[0])};
      return Tensors{
          Update(carries[0], SumOfGroup(lhs, rhs, tiles), StartingAt(zeros.rank(), 0, group))};
    })[0];
  }

  const Dimensions& varying() const { return varying_; }

 private:
  // The tiles of one group. Every count follows from its bounds, so the scalar core needs only
  // those.
  struct Tiles {
    int64_t length;
    int64_t groups;
    Tensor start;
    Tensor end;

    Tensor Fold(Tensor carry,
                const std::function<Tensor(const RaggedTile&, const Tensor&)>& visit) const {
      const int64_t step = std::min(
          {RoundUp(CeilDiv(length, 2 * groups), kTileAlignment), kLongestTileStep, length});
      const int64_t most_steps = std::min(kTileLengths, length / step);
      const Tensor longest = (end - start) / (most_steps * step);
      const Tensor rest = start + longest * (most_steps * step);
      const Tensor rest_steps = (end - rest + (step - 1)) / step;
      const Tensor rest_fits = rest_steps * step <= length - rest;
      const auto repeat = [&](const Tensor& count, const RaggedTile& first) {
        carry = Repeat(count, {carry}, [&](const Tensor& turn, const Tensors& carries) {
          return Tensors{visit({first.first + turn * first.length, first.length, first.is_clamped},
                               carries[0])};
        })[0];
      };
      for (int64_t steps = most_steps; steps > 0; --steps) {
        const Tensor takes_rest = Convert(rest_fits & (rest_steps == steps), ElementType::kI32);
        const bool is_longest = steps == most_steps;
        repeat(is_longest ? longest + takes_rest : takes_rest,
               {is_longest ? start : rest, steps * step, /*is_clamped=*/false});
      }
      repeat(Select(rest_fits, 0, rest_steps), {rest, step, /*is_clamped=*/true});
      return carry;
    }

    Tensor StartOfSlice(const RaggedTile& tile) const {
      return tile.is_clamped ? Minimum(tile.first, length - tile.length) : tile.first;
    }

    // For each element of a slice, whether it belongs to the tile and the group.
    Tensor Mask(const RaggedTile& tile, const Shape& shape, int dimension) const {
      const Tensor at = Iota(start.builder(), shape, dimension);
      const Tensor before_end = at < Broadcast(end - StartOfSlice(tile), shape);
      if (!tile.is_clamped) return before_end;
      return before_end & (at >= Broadcast(tile.first - StartOfSlice(tile), shape));
    }
  };

  std::optional<int> PartnerOf(int lhs_dimension) const {
    const std::optional<int> place =
        PlaceIn(Concatenated(dot_.lhs_batch, dot_.lhs_contracting), lhs_dimension);
    return place ? std::optional(Concatenated(dot_.rhs_batch, dot_.rhs_contracting)[*place])
                 : std::nullopt;
  }

  int RowsOfResult() const { return PlaceIn(lhs_kept_, ragged_).value(); }

  Tensor Zeros(const Tensor& lhs, const Tensor& rhs, int64_t groups, ElementType element) const {
    const Shape shape =
        Concatenated(SizesOf(lhs.shape(), lhs_kept_), SizesOf(rhs.shape(), rhs_free_));
    return Full(lhs.builder(), {element, rhs_group_ ? shape : Concatenated({groups}, shape)}, 0);
  }

  // Groups of one size are a batch. The operands have those groups' parts alone.
  Tensor OfEqualGroups(const Tensor& lhs, const Tensor& rhs, int64_t groups,
                       ElementType element) const {
    op::Dot dot = dot_;
    dot.lhs_batch = Concatenated({ragged_}, AfterSplitting(dot_.lhs_batch, ragged_));
    dot.lhs_contracting = AfterSplitting(dot_.lhs_contracting, ragged_);
    const Tensor split = SplitDimension(lhs, ragged_, groups);
    if (!rhs_group_) {
      const int partner = PartnerOf(ragged_).value();
      dot.rhs_batch = Concatenated({partner}, AfterSplitting(dot_.rhs_batch, partner));
      dot.rhs_contracting = AfterSplitting(dot_.rhs_contracting, partner);
      return DotGeneral(split, SplitDimension(rhs, partner, groups), dot, element);
    }
    dot.rhs_batch = Concatenated({*rhs_group_}, dot_.rhs_batch);
    const Tensor batched = DotGeneral(split, rhs, dot, element);
    const int rows = RowsOfResult();
    return MergeDimensions(
        MoveDimensions(batched, Concatenated({rows}, OtherDimensions(batched.rank(), {rows}))),
        rows);
  }

  Tensor OfConstantSizes(const Tensor& lhs, const Tensor& rhs, std::vector<int64_t> sizes) const {
    int64_t left = lhs.size(ragged_);
    for (int64_t& size : sizes) {
      size = std::min(size, left);
      left -= size;
    }
    Tensors pieces;
    int64_t start = 0;
    for (auto first = sizes.begin(); first != sizes.end();) {
      const auto end =
          std::find_if(first, sizes.end(), [&](int64_t size) { return size != *first; });
      const int64_t groups = end - first;
      const int64_t count = groups * *first;
      const Tensor weights = rhs_group_
                                 ? SliceAlong(rhs, *rhs_group_, first - sizes.begin(), groups)
                                 : SliceAlong(rhs, PartnerOf(ragged_).value(), start, count);
      pieces.push_back(
          OfEqualGroups(SliceAlong(lhs, ragged_, start, count), weights, groups, result_));
      start += count;
      first = end;
    }
    if (!rhs_group_) return Concatenate(pieces, 0);
    pieces.push_back(Zeros(SliceAlong(lhs, ragged_, start, left), rhs, 0, result_));
    return Concatenate(pieces, RowsOfResult());
  }

  // Groups go in order, so a tile may write zeros past its group's end.
  Tensor WithRowsOfGroup(const Tensor& lhs, const Tensor& weights, const Tiles& tiles,
                         const Tensor& result) const {
    return tiles.Fold(result, [&](const RaggedTile& tile, const Tensor& whole) {
      const Tensor first = tiles.StartOfSlice(tile);
      const Tensor rows =
          OfEqualGroups(SliceFrom(lhs, ragged_, first, tile.length), weights, 1, result_);
      const Tensor others = tile.is_clamped ? SliceFrom(whole, RowsOfResult(), first, tile.length)
                                            : FullLike(rows, 0);
      return Update(whole, Select(tiles.Mask(tile, rows.shape(), RowsOfResult()), rows, others),
                    StartingAt(whole.rank(), RowsOfResult(), first));
    });
  }

  Tensor SumOfGroup(const Tensor& lhs, const Tensor& rhs, const Tiles& tiles) const {
    const ElementType exact = IsFloat(result_) ? ElementType::kF32 : result_;
    const Tensor sum =
        tiles.Fold(Zeros(lhs, rhs, 1, exact), [&](const RaggedTile& tile, const Tensor& partial) {
          // On both sides, since zero times another group's infinity is not zero.
          const auto masked = [&](const Tensor& x, int dimension) {
            const Tensor slice = SliceFrom(x, dimension, tiles.StartOfSlice(tile), tile.length);
            return Select(tiles.Mask(tile, slice.shape(), dimension), slice, 0);
          };
          const Tensor left = masked(lhs, ragged_);
          return partial + OfEqualGroups(left, masked(rhs, PartnerOf(ragged_).value()), 1, exact);
        });
    return Convert(sum, result_);
  }

  // Loops over the first dimension of `sizes`.
  Tensor ForEachListOfSizes(const Tensor& lhs, const Tensor& rhs, const Tensor& sizes,
                            const Tensor& zeros) const {
    const int dimension = varying_[varying_.size() + 1 - sizes.rank()];
    return Repeat(sizes.size(0), {zeros}, [&](const Tensor& index, const Tensors& carries) {
      const std::optional<int> partner = PartnerOf(dimension);
      const Tensor left = SliceFrom(lhs, dimension, index, 1);
      const Tensor right = partner ? SliceFrom(rhs, *partner, index, 1) : rhs;
      const Tensor part = Multiply(left, right, Pick(sizes, 0, {0, {}, index.value()}));
      const std::optional<int> kept = PlaceIn(lhs_kept_, dimension);
      if (!kept) return Tensors{carries[0] + part};
      return Tensors{
          Update(carries[0], part, StartingAt(part.rank(), *kept + (rhs_group_ ? 0 : 1), index))};
    })[0];
  }

  op::Dot dot_;
  int ragged_;
  std::optional<int> rhs_group_;
  ElementType result_;
  // The dimensions of each operand that the result has, in its order.
  Dimensions lhs_kept_;
  Dimensions rhs_free_;
  // Of lhs: those that group sizes of a higher rank have before their last.
  Dimensions varying_;
};

}  // namespace

Tensor RaggedDot(const Tensor& lhs, const Tensor& rhs, const Tensor& group_sizes,
                 const RaggedDimensions& dimensions, ElementType result) {
  GraphBuilder& builder = lhs.builder();
  const op::Dot& dot = dimensions.dot;
  const Dimensions lhs_named = Concatenated(dot.lhs_batch, dot.lhs_contracting);
  const Dimensions rhs_named = Concatenated(dot.rhs_batch, dot.rhs_contracting);
  RequireDimensions(builder, {dimensions.lhs_ragged}, lhs.rank());
  RequireDimensions(builder, lhs_named, lhs.rank());
  RequireDimensions(builder, rhs_named, rhs.rank());
  lhs.Require(dot.lhs_batch.size() == dot.rhs_batch.size() &&
                  SizesOf(lhs.shape(), lhs_named) == SizesOf(rhs.shape(), rhs_named),
              "the operands' batch or contracted sizes differ");
  lhs.Require(group_sizes.rank() > 0 && !IsFloat(group_sizes.element()) &&
                  !IsComplex(group_sizes.element()),
              "group sizes must be a list of integers");
  if (PlaceIn(dot.lhs_batch, dimensions.lhs_ragged) && !dimensions.rhs_group)
    return DotGeneral(lhs, rhs, dot, result);
  lhs.Require(!PlaceIn(dot.lhs_batch, dimensions.lhs_ragged),
              "with a ragged batch, rhs has no group dimension");

  const RaggedMatmul matmul(dimensions, result, lhs, rhs);
  const Shape lists = SizesOf(group_sizes.shape(), Range(0, group_sizes.rank() - 1));
  lhs.Require(
      lists.empty() || lists == SizesOf(lhs.shape(), matmul.varying()),
      "it needs one list of group sizes, or one for each position before the ragged dimension");
  return matmul.Multiply(lhs, rhs, group_sizes);
}

}  // namespace tpuvp::compiler
