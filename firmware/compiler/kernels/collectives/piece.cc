#include "firmware/compiler/kernels/collectives/piece.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// Long runs are cut at multiples of this, so that they fill vectors, bursts and packets.
constexpr int64_t kAlignedColumns = 128;
constexpr int64_t kLongRunColumns = 16 * kAlignedColumns;

}  // namespace

int64_t Piece::rows() const {
  int64_t count = 1;
  for (const Digit& digit : digits) count *= digit.extent;
  return count;
}

View Piece::view() const {
  View result = {buffer, offset, {}};
  for (const Digit& digit : digits) result.strides.push_back(digit.stride);
  result.strides.push_back(element_bytes);
  return result;
}

Piece Piece::Columns(const Expr& index, int64_t length, int64_t count) const {
  if (count == 1) return *this;
  Piece run = *this;
  run.max_columns = length;
  if (columns.Is(length * count)) {
    run.offset = offset + index * (length * element_bytes);
    run.columns = length;
    return run;
  }
  const Expr start = Min(index * length, columns);
  run.offset = offset + start * element_bytes;
  run.columns = Min(columns - start, length);
  return run;
}

Piece Piece::Cut(const Expr& index, int64_t count) const {
  const int64_t length = CeilDiv(max_columns, count);
  return Columns(index, length < kLongRunColumns ? length : RoundUp(length, kAlignedColumns),
                 count);
}

Piece Piece::Part(int ring, int64_t ring_size, const Expr& digit) const {
  Piece part = *this;
  const auto own = std::find_if(part.digits.begin(), part.digits.end(),
                                [ring](const Digit& other) { return other.ring == ring; });
  if (own == part.digits.end()) {
    // Equal parts keep the chips in step, which is worth more than round offsets.
    const bool is_even = max_columns % ring_size == 0;
    return is_even ? Columns(digit, max_columns / ring_size, ring_size) : Cut(digit, ring_size);
  }
  part.offset = offset + digit * own->stride;
  part.digits.erase(own);
  return part;
}

Piece Piece::Slot(const Expr& index, const Piece& like) const {
  Piece slot = *this;
  slot.offset = index * max_bytes();
  slot.columns = like.columns;
  return slot;
}

Piece Piece::PackedIn(BufferId other) const {
  Piece packed = *this;
  packed.buffer = other;
  packed.offset = 0;
  int64_t stride = max_columns * element_bytes;
  for (auto digit = packed.digits.rbegin(); digit != packed.digits.rend(); ++digit) {
    digit->stride = stride;
    stride *= digit->extent;
  }
  return packed;
}

Piece FlatPiece(BufferId buffer, int64_t element_bytes, int64_t elements) {
  return {buffer, element_bytes, 0, {}, elements, elements};
}

Piece RankedPiece(BufferId buffer, int64_t element_bytes, int64_t columns, const GroupGrid& grid) {
  Piece piece = FlatPiece(buffer, element_bytes, columns);
  for (int ring = static_cast<int>(grid.rings.size()) - 1; ring >= 0; --ring) {
    piece.digits.push_back(
        {ring, grid.rings[ring].size, grid.rings[ring].stride * columns * element_bytes});
  }
  return piece;
}

}  // namespace tpuvp::compiler
