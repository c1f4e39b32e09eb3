#include "firmware/compiler/frontends/mosaic/ref.h"

#include <string>
#include <utility>

#include "support/arithmetic.h"

namespace tpuvp::compiler::mosaic {
namespace {

// Extents and strides, minor first, with neighbours joined where they can be.
std::vector<std::pair<int64_t, int64_t>> RunsOf(const Ref& ref) {
  std::vector<std::pair<int64_t, int64_t>> runs;
  for (size_t i = ref.extents.size(); i-- > 0;) {
    const int64_t extent = ref.extents[i].constant().value();
    if (extent == 1) continue;
    if (!runs.empty() && runs.back().first * runs.back().second == ref.strides[i]) {
      runs.back().first *= extent;
    } else {
      runs.emplace_back(extent, ref.strides[i]);
    }
  }
  return runs;
}

// The part that varies, as text, and the constant that is added to it.
std::pair<std::string, int64_t> TermsOf(const Expr& offset) {
  if (offset.constant()) return {"", *offset.constant()};
  const Expr::Binary* sum = offset.binary();
  if (sum == nullptr || sum->op != ScalarOp::kAdd || !sum->right.constant())
    return {ToString(offset), 0};
  return {ToString(sum->left), *sum->right.constant()};
}

int64_t SpanOf(const Ref& ref) {
  int64_t span = 1;
  for (const auto& [extent, stride] : RunsOf(ref.AsStored())) span += (extent - 1) * stride;
  return span;
}

// The sizes that Mosaic may give a tile along one dimension.
struct TileSizes {
  int64_t least;
  int64_t most;
};

TileSizes TileSizesOf(const Ref& ref, size_t dimension) {
  const size_t rank = ref.extents.size();
  if (ref.is_semaphore() || ref.parts > 1 || dimension + 2 < rank) return {1, 1};
  if (dimension + 2 == rank) return {2, 8};
  return {128, rank == 1 ? 1024 : 128};
}

// With range checks in place of its overhangs.
Ref WithoutPadding(Ref ref) {
  for (const Expr& overhang : std::exchange(ref.overhangs, {})) {
    if (!overhang.Is(0)) ref.range_checks.push_back(Not(overhang));
  }
  return ref;
}

}  // namespace

Ref Ref::Dense(BufferId buffer, const TensorType& type, Expr offset) {
  return {buffer,
          type.element,
          std::move(offset),
          DenseStrides(type.shape, 1),
          {type.shape.begin(), type.shape.end()}};
}

std::optional<Shape> Ref::shape() const {
  Shape known;
  for (const Expr& extent : extents) {
    if (!extent.constant()) return std::nullopt;
    known.push_back(*extent.constant());
  }
  return known;
}

Expr Ref::bytes() const {
  Expr bytes = BytesOf(element);
  for (const Expr& extent : extents) bytes = bytes * extent;
  return bytes;
}

Ref Ref::AsStored() const {
  if (parts == 1) return *this;
  Ref stored{buffer,  BytesOf(element) / parts == 1 ? ElementType::kU8 : ElementType::kU16,
             offset,  strides,
             extents, range_checks};
  stored.extents.emplace_back(parts);
  stored.strides.push_back(part_stride);
  return stored;
}

Ref Ref::Sliced(const std::vector<Expr>& starts, std::vector<Expr> sizes,
                const Shape& steps) const {
  Ref slice = WithoutPadding(*this);
  for (size_t i = 0; i < starts.size(); ++i) {
    const int64_t step = steps.empty() ? 1 : steps[i];
    const Expr room = extents[i] - (sizes[i] - 1) * step;
    for (const Expr& check : {Below(starts[i], Max(room, 0)), Not(Less(sizes[i], 0))}) {
      if (!check.Is(1)) slice.range_checks.push_back(check);
    }
    slice.offset = slice.offset + starts[i] * strides[i];
    if (!sizes[i].Is(1)) slice.strides[i] *= step;
  }
  slice.extents = std::move(sizes);
  return slice;
}

Ref Ref::SlicedIntoPadding(const std::vector<Expr>& starts, const std::vector<Expr>& sizes) const {
  Ref padded = *this;
  std::vector<Expr> excess(extents.size());
  for (size_t i = 0; i < extents.size(); ++i) {
    const TileSizes tile = TileSizesOf(*this, i);
    const int64_t extent = extents[i].constant().value_or(0);
    // Only a slice of whole tiles gets there, as on a TPU every one is whose size varies.
    if (extent % tile.most == 0 || sizes[i].constant().value_or(0) % tile.least != 0) continue;
    padded.extents[i] = RoundUp(extent, tile.most);
    excess[i] = Max(starts[i] + sizes[i] - extent, 0);
    const Expr starts_inside = Not(Less(extent, starts[i]));
    if (!starts_inside.Is(1)) padded.range_checks.push_back(starts_inside);
  }
  Ref slice = padded.Sliced(starts, sizes);
  slice.overhangs = std::move(excess);
  return slice;
}

std::optional<Ref> Ref::Squeezed(const Shape& shape) const {
  Ref squeezed = *this;
  const size_t rank = shape.size();
  for (size_t i = 0; squeezed.extents.size() > rank;) {
    if (squeezed.extents[i].Is(1) && (i == rank || shape[i] != 1)) {
      squeezed.extents.erase(squeezed.extents.begin() + i);
      squeezed.strides.erase(squeezed.strides.begin() + i);
      if (!overhangs.empty()) squeezed.overhangs.erase(squeezed.overhangs.begin() + i);
    } else if (i++ == rank) {
      return std::nullopt;
    }
  }
  return squeezed;
}

std::optional<Ref> Ref::Reshaped(const Shape& to) const {
  if (!shape() || ElementCount(*shape()) != ElementCount(to)) return std::nullopt;
  Ref reshaped = WithoutPadding(*this);
  reshaped.extents.assign(to.begin(), to.end());
  reshaped.strides.assign(to.size(), 1);
  std::vector<std::pair<int64_t, int64_t>> runs = RunsOf(*this);
  auto run = runs.begin();
  for (size_t i = to.size(); i-- > 0;) {
    if (to[i] == 1) continue;
    auto& [extent, stride] = *run;
    if (to[i] < 0 || extent % to[i] != 0) return std::nullopt;
    reshaped.strides[i] = stride;
    stride *= to[i];
    extent /= to[i];
    if (extent == 1) ++run;
  }
  return reshaped;
}

std::optional<Ref> Ref::Bitcast(ElementType to) const {
  Ref cast = WithoutPadding(*this);
  cast.element = to;
  if (WidthInBits(to) == WidthInBits(element)) return cast;
  const int stored_bits = WidthInBits(element) / parts;
  if (extents.size() < 2 || stored_bits < 8 || WidthInBits(to) < stored_bits) return std::nullopt;
  const size_t rows = extents.size() - 2;
  if (parts > 1 && strides[rows] != parts * part_stride) return std::nullopt;
  cast.parts = WidthInBits(to) / stored_bits;
  cast.part_stride = strides[rows] / parts;
  cast.strides[rows] = cast.part_stride * cast.parts;
  cast.extents[rows] = extents[rows] * parts / cast.parts;
  return cast;
}

Expr Both(const Expr& a, const Expr& b) { return a.Is(1) ? b : b.Is(1) ? a : a & b; }

bool MayOverlap(const Ref& a, const Ref& b) {
  if (a.buffer != b.buffer) return false;
  const auto [a_varying, a_first] = TermsOf(a.offset);
  const auto [b_varying, b_first] = TermsOf(b.offset);
  return a_varying != b_varying || (a_first < b_first + SpanOf(b) && b_first < a_first + SpanOf(a));
}

bool Coincide(const Ref& a, const Ref& b) {
  return a.buffer == b.buffer && a.parts == 1 && b.parts == 1 &&
         TermsOf(a.offset) == TermsOf(b.offset) && RunsOf(a) == RunsOf(b);
}

}  // namespace tpuvp::compiler::mosaic
