#pragma once

#include <cstdint>
#include <vector>

#include "firmware/compiler/ir/tile/tile_ir.h"
#include "firmware/compiler/kernels/collectives/group_grid.h"

namespace tpuvp::compiler {

// Data that a collective moves: runs of contiguous elements, the columns, repeated over the digits
// of ranks.
struct Piece {
  struct Digit {
    int ring;
    int64_t extent;
    int64_t stride;
  };

  BufferId buffer = 0;
  int64_t element_bytes = 1;
  Expr offset;
  std::vector<Digit> digits;
  // It may differ from chip to chip, and be 0.
  Expr columns;
  int64_t max_columns = 0;

  int64_t rows() const;
  int64_t max_bytes() const { return rows() * max_columns * element_bytes; }
  View view() const;

  // Run `index` of the `count` that the columns are cut into, each of `length`.
  Piece Columns(const Expr& index, int64_t length, int64_t count) const;
  Piece Cut(const Expr& index, int64_t count) const;
  // What belongs to the chips with this digit: their rows, or else a share of the columns.
  Piece Part(int ring, int64_t ring_size, const Expr& digit) const;
  // Where this is the first of several packed pieces: another, holding as many columns as `like`.
  Piece Slot(const Expr& index, const Piece& like) const;
  // The same elements packed row after row, at the start of another buffer.
  Piece PackedIn(BufferId other) const;
};

Piece FlatPiece(BufferId buffer, int64_t element_bytes, int64_t elements);
// A row for each rank.
Piece RankedPiece(BufferId buffer, int64_t element_bytes, int64_t columns, const GroupGrid& grid);

}  // namespace tpuvp::compiler
