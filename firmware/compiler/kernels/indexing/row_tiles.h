#pragma once

#include <cstdint>
#include <vector>

#include "firmware/compiler/kernels/emitter.h"

// What the indexing kernels share: loops whose turns each bring a tile to VMEM, finish it there and
// put it back. The semaphore pass orders the turns, so a later one sees what an earlier one stored.

namespace tpuvp::compiler {

// A serial loop over `extent` positions in pieces, of which each core takes its share.
class PieceLoop {
 public:
  PieceLoop(Emitter& emitter, int64_t extent, int64_t piece, int cores = 1);

  // Of the turn's piece.
  const Expr& start() const { return start_; }
  const Expr& extent() const { return extent_; }

  Block& body() { return loop_.body; }
  Statement Finish() { return {std::move(loop_)}; }

 private:
  For loop_;
  Expr start_;
  Expr extent_;
};

// The piece that cuts `extent` most evenly among the cores, and is at most `most`.
int64_t EvenPiece(int64_t extent, int64_t most, int cores);

// A stored value in row-major order, from a position on.
View WholeView(Value value, const std::vector<Expr>& start, const Emitter& emitter);
// A new row-major buffer in VMEM.
View NewTile(std::string name, const TensorType& type, Emitter& emitter);
Statement Zeros(const View& view, const TensorType& type);

}  // namespace tpuvp::compiler
