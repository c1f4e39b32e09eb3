#include "firmware/compiler/frontends/tensor/packing.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "models/arch/numerics/nibbles.h"

namespace tpuvp::compiler {
namespace {

// The left shifts that bring the low and the high half of a byte to the top of a lane.
constexpr char kShiftsToTop[] = {28, 24};

Tensor BytesOfPacked(const Tensor& x) { return {x.builder(), x.packed()->bytes}; }

Tensor Nibbles(const Tensor& bytes, const Tensor& shift_to_top, ElementType element) {
  const Tensor top = Lane("v.sll", ElementType::kU32, {bytes, shift_to_top});
  if (IsInt4(element)) {
    return Lane(IsSigned(element) ? "v.sra" : "v.srl", element, {top, FullLike(top, 28)});
  }
  // With the sign in place and the other three bits at the end of an f32's exponent and the start
  // of its fraction, only the bias is wrong, for subnormals too.
  return Relabel(FromF32Bits(ShiftRightArithmetic(top, 6) & 0x81c00000) * 0x1p126, element);
}

// The elements at these positions of the packed dimension, given the bytes that they lie in.
Tensor NibblesAt(const Tensor& bytes, const Tensor& positions, const Dimensions& places,
                 ElementType element) {
  const Tensor shift = kShiftsToTop[0] - ((positions & 1) << 2);
  return Nibbles(bytes, Broadcast(shift, bytes.shape(), places), element);
}

Tensor StartOf(const Position& position, GraphBuilder& builder) {
  const Tensor offset = Full(builder, {ElementType::kI32, {}}, position.offset);
  return position.dynamic.node == nullptr ? offset : offset + Tensor(builder, position.dynamic);
}

// The dimension that positions[dimension] follows, if it does so one by one and no other does.
std::optional<int> FollowedAlone(const Positions& positions, int dimension) {
  const std::vector<Coordinate::Term>& terms = positions[dimension].terms;
  if (terms.size() != 1 || terms[0].step != 1) return std::nullopt;
  int followers = 0;
  for (const Position& position : positions) {
    for (const Coordinate::Term& term : position.terms)
      followers += term.dimension == terms[0].dimension;
  }
  return followers == 1 ? std::optional(terms[0].dimension) : std::nullopt;
}

// The bytes that hold a block of a packed tensor, and perhaps a few elements beside it.
class CoveringBytes {
 public:
  CoveringBytes(const Tensor& whole, const Shape& shape, const Positions& positions, int along)
      : whole_(whole),
        along_(along),
        type_{whole.element(), shape},
        of_bytes_(positions),
        inside_(SamePositions(shape.size())) {
    const int dimension = whole.packed()->dimension;
    const int64_t byte_count = whole.packed()->bytes.shape()[dimension];
    const Tensor start = StartOf(positions[dimension], whole.builder());
    const std::optional<uint32_t> known = SplatBits(start.value());
    const bool starts_a_byte = known && *known % 2 == 0;
    is_exact_ =
        starts_a_byte && (shape[along] % 2 == 0 || *known + shape[along] == whole.size(dimension));
    Tensor first = start >> 1;
    if (!is_exact_) {
      const int64_t count = std::min(shape[along] / 2 + 1, byte_count);
      type_.shape[along] = 2 * count;
      first = count == byte_count ? FullLike(start, 0) : Minimum(first, byte_count - count);
      inside_[along].dynamic = (start - (first << 1)).value();
    }
    of_bytes_[dimension].offset = 0;
    of_bytes_[dimension].dynamic = first.value();
  }

  Tensor Read() const {
    return is_exact_ ? Covered() : MapParts(Covered(), [&](Value part) {
      return builder().View(part, block_shape_, inside_);
    });
  }

  Tensor Written(const Tensor& update) const {
    const Tensor covered =
        is_exact_ ? update
                  : Tensor(builder(), builder().Update(Covered().value(), update.value(), inside_));
    const Value bytes =
        builder().Update(whole_.packed()->bytes, Pack(covered, along_).bytes, of_bytes_);
    return Unpack({bytes, whole_.packed()->dimension}, whole_.type(), builder());
  }

 private:
  GraphBuilder& builder() const { return whole_.builder(); }

  Tensor Covered() const {
    const Tensor bytes = View(BytesOfPacked(whole_), PackedShape(type_.shape, along_), of_bytes_);
    return Unpack({bytes.value(), along_}, type_, builder());
  }

  Tensor whole_;
  int along_;
  // Of all that the bytes hold.
  TensorType type_;
  Shape block_shape_ = type_.shape;
  Positions of_bytes_;
  Positions inside_;
  bool is_exact_ = false;
};

bool HasDimension(const Dimensions& dimensions, int dimension) {
  return std::count(dimensions.begin(), dimensions.end(), dimension) != 0;
}

// For slices that are one element thick along the packed dimension, as an embedding's rows are.
Tensor GatherHalvesOfBytes(const Tensor& source, Tensor indices, const IndexMap& map,
                           const Shape& slice_sizes) {
  const int dimension = source.packed()->dimension;
  const int row = map.index_dimension;
  if (row == indices.rank()) indices = Reshape(indices, Concatenated(indices.shape(), {1}));
  const int64_t column =
      std::find(map.indexed.begin(), map.indexed.end(), dimension) - map.indexed.begin();
  const bool fits_i32 = indices.element() == ElementType::kI32 || BytesOf(indices.element()) < 4;
  if (indices.element() != ElementType::kU64)
    indices = Convert(indices, fits_i32 ? ElementType::kI32 : ElementType::kI64);
  const Tensor clamped = Clamp(0, indices, source.size(dimension) - 1);
  const Tensor is_column = Iota(source.builder(), indices.shape(), row) == column;
  const Tensor bytes =
      Gather(BytesOfPacked(source), Select(is_column, clamped >> 1, indices), map, slice_sizes);
  return NibblesAt(bytes, Convert(Pick(clamped, row, {column}), ElementType::kI32),
                   OtherDimensions(bytes.rank(), map.window), source.element());
}

}  // namespace

bool IsPackable(const TensorType& type) {
  return WidthInBits(type.element) == 4 && ElementCount(type.shape) > 1;
}

int DimensionToPack(const Shape& shape) {
  const int rank = shape.size();
  Dimensions preferred = Range(0, rank);
  std::reverse(preferred.begin(), preferred.end());
  if (rank > 1) std::swap(preferred[0], preferred[1]);
  for (const int dimension : preferred) {
    if (shape[dimension] % 2 == 0) return dimension;
  }
  return std::max_element(shape.begin(), shape.end()) - shape.begin();
}

Tensor Unpack(const PackedForm& form, const TensorType& type, GraphBuilder& builder) {
  const int half = form.dimension + 1;
  Shape pairs = form.bytes.shape();
  pairs.insert(pairs.begin() + half, 2);
  const Tensor shifts = Constant(builder, {ElementType::kU8, {2}}, {kShiftsToTop, 2});
  const Tensor nibbles =
      Nibbles(Broadcast({builder, form.bytes}, pairs, OtherDimensions(pairs.size(), {half})),
              Broadcast(shifts, pairs, {half}), type.element);
  return {SliceAlong(MergeDimensions(nibbles, form.dimension), form.dimension, 0,
                     type.shape[form.dimension]),
          form};
}

PackedForm Pack(const Tensor& x) {
  return x.packed() ? *x.packed() : Pack(x, DimensionToPack(x.shape()));
}

PackedForm Pack(const Tensor& x, int dimension) {
  if (x.packed() && x.packed()->dimension == dimension) return *x.packed();
  const Tensor zero = Full(x.builder(), {x.element(), {}}, 0);
  const Tensor even = PadAlong(x.low(), zero, dimension, {0, x.size(dimension) % 2});
  const Tensor pairs = SplitDimension(even, dimension, even.size(dimension) / 2);
  const auto half = [&](int64_t index) {
    return Convert(Bitcast(Pick(pairs, dimension + 1, {index}), ElementType::kU4),
                   ElementType::kU32);
  };
  return {Lane("v.or", ElementType::kU8, {half(0), half(1) << 4}).value(), dimension};
}

std::optional<Tensor> ViewOfPacked(const Tensor& source, const Shape& shape,
                                   const Positions& positions) {
  if (!source.packed() || !IsCountable(shape) || ElementCount(shape) == 0) return std::nullopt;
  const int dimension = source.packed()->dimension;
  if (const std::optional<int> along = FollowedAlone(positions, dimension);
      along && shape[*along] > 1) {
    return CoveringBytes(source, shape, positions, *along).Read();
  }
  const std::vector<Coordinate::Term>& terms = positions[dimension].terms;
  const auto moves = [&](const Coordinate::Term& term) { return shape[term.dimension] > 1; };
  if (std::any_of(terms.begin(), terms.end(), moves)) return std::nullopt;
  const Tensor at = StartOf(positions[dimension], source.builder());
  Positions of_bytes = positions;
  of_bytes[dimension] = {0, {}, (at >> 1).value()};
  return NibblesAt(View(BytesOfPacked(source), shape, of_bytes), at, {}, source.element());
}

// Pairs stay pairs in a dimension of even size that has as many elements after it.
std::optional<Tensor> ReshapeOfPacked(const Tensor& source, const Shape& shape) {
  if (!source.packed()) return std::nullopt;
  if (shape == source.shape()) return source;
  const auto elements_after = [](const Shape& sizes, int dimension) {
    return ElementCount({sizes.begin() + dimension + 1, sizes.end()});
  };
  const int old = source.packed()->dimension;
  for (int i = 0; i < static_cast<int>(shape.size()) && source.size(old) % 2 == 0; ++i) {
    if (shape[i] % 2 != 0 || elements_after(shape, i) != elements_after(source.shape(), old))
      continue;
    const Tensor bytes = Reshape(BytesOfPacked(source), PackedShape(shape, i));
    return Unpack({bytes.value(), i}, {source.element(), shape}, source.builder());
  }
  return std::nullopt;
}

std::optional<Tensor> UpdateOfPacked(const Tensor& base, const Tensor& update,
                                     const Positions& positions) {
  if (!base.packed()) return std::nullopt;
  if (update.empty()) return base;
  const std::optional<int> along = FollowedAlone(positions, base.packed()->dimension);
  if (!along) return std::nullopt;
  return CoveringBytes(base, update.shape(), positions, *along).Written(update);
}

std::optional<Tensor> GatherOfPacked(const Tensor& source, const Tensor& indices,
                                     const IndexMap& map, const Shape& slice_sizes) {
  const bool is_well_formed =
      slice_sizes.size() == source.shape().size() && !IsFloat(indices.element());
  if (!source.packed() || !is_well_formed || indices.empty()) return std::nullopt;
  const int dimension = source.packed()->dimension;
  if (HasDimension(map.collapsed, dimension) && HasDimension(map.indexed, dimension)) {
    return GatherHalvesOfBytes(source, indices, map, slice_sizes);
  }
  const Dimensions spanned =
      OtherDimensions(source.rank(), Concatenated(map.collapsed, map.operand_batch));
  if (!HasDimension(spanned, dimension) || slice_sizes[dimension] != source.size(dimension))
    return std::nullopt;
  const Tensor bytes =
      Gather(BytesOfPacked(source), indices, map, PackedShape(slice_sizes, dimension));
  const int place =
      map.window[std::find(spanned.begin(), spanned.end(), dimension) - spanned.begin()];
  TensorType type{source.element(), bytes.shape()};
  type.shape[place] = slice_sizes[dimension];
  if (bytes.empty()) return Undefined(source.builder(), type);
  return Unpack({bytes.value(), place}, type, source.builder());
}

PackedCarries::PackedCarries(const Tensors& starts) {
  for (size_t i = 0; i < starts.size(); ++i) {
    const Tensor& x = starts[i];
    if (x.packed()) {
      packed_.push_back({i, x.type(), x.packed()->dimension});
    } else if (IsPackable(x.type()) && SplatBits(x.value())) {
      packed_.push_back({i, x.type(), DimensionToPack(x.shape())});
    }
  }
}

Tensors PackedCarries::Stored(Tensors carries) const {
  for (const Carry& carry : packed_) {
    Tensor& x = carries[carry.index];
    x = {x.builder(), Pack(x, carry.dimension).bytes};
  }
  return carries;
}

Tensors PackedCarries::Seen(Tensors carries) const {
  for (const Carry& carry : packed_) {
    Tensor& x = carries[carry.index];
    x = Unpack({x.value(), carry.dimension}, carry.type, x.builder());
  }
  return carries;
}

}  // namespace tpuvp::compiler
