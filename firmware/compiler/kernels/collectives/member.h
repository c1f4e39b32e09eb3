#pragma once

#include <vector>

#include "firmware/compiler/kernels/collectives/exchange_writer.h"
#include "firmware/compiler/kernels/collectives/group_grid.h"

namespace tpuvp::compiler {

// Where the running chip stands in a grid, as the scalar core works it out.
class Member {
 public:
  // Writes the statements that find its place. The chip must be in a group.
  Member(ExchangeWriter& writer, const GroupGrid& grid);

  const GroupGrid& grid() const { return grid_; }
  const Expr& place() const { return place_; }
  const Expr& position(int ring) const { return positions_[ring]; }

  // The place that is 0 to ring-size steps further round a ring.
  Expr PlaceAhead(int ring, const Expr& steps) const;
  Expr PeerAt(const Expr& place) const;
  Expr RankAt(const Expr& place) const;
  // The part of `piece` that belongs to a place.
  Piece PartAt(const Piece& piece, int ring, const Expr& place) const;

  // Tells the chips that will write to this one that it is ready, and waits until they have said
  // the same: a barrier. They are its two neighbours on each ring, or all of a `whole` ring.
  void Meet(const std::vector<bool>& whole) const;

 private:
  ExchangeWriter& writer_;
  const GroupGrid& grid_;
  Expr place_;
  std::vector<Expr> positions_;
};

}  // namespace tpuvp::compiler
