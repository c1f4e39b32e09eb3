#include "firmware/compiler/kernels/collectives/member.h"

#include <algorithm>

#include "firmware/compiler/ir/tile/natural_division.h"

namespace tpuvp::compiler {

Member::Member(ExchangeWriter& writer, const GroupGrid& grid) : writer_(writer), grid_(grid) {
  std::vector<int> places(*std::max_element(grid.chips.begin(), grid.chips.end()) + 1);
  for (size_t place = 0; place < grid.chips.size(); ++place) places[grid.chips[place]] = place;
  place_ = writer.LookUp(places, writer.shard());
  for (const GridRing& ring : grid.rings) {
    positions_.push_back(writer.Keep(Modulo(Quotient(place_, ring.stride), ring.size)));
  }
}

Expr Member::PlaceAhead(int ring, const Expr& steps) const {
  const GridRing& along = grid_.rings[ring];
  const Expr ahead = Modulo(position(ring) + steps, along.size);
  return writer_.Keep(place_ + (ahead - position(ring)) * along.stride);
}

Expr Member::PeerAt(const Expr& place) const {
  return writer_.Keep(writer_.PeerAt(writer_.LookUp(grid_.chips, place)));
}

Expr Member::RankAt(const Expr& place) const {
  return grid_.ranks.empty() ? Modulo(place, grid_.group_size) : writer_.LookUp(grid_.ranks, place);
}

Piece Member::PartAt(const Piece& piece, int ring, const Expr& place) const {
  const GridRing& along = grid_.rings[ring];
  const Expr rank = grid_.ranks.empty() ? place : RankAt(place);
  const Expr digit = writer_.Keep(Modulo(Quotient(rank, along.stride), along.size));
  return writer_.Keep(piece.Part(ring, along.size, digit));
}

// No chip can come to the next such meeting before this one has left this meeting, since it needs
// this one's data first.
void Member::Meet(const std::vector<bool>& whole) const {
  std::vector<int> who = grid_.chips;
  for (size_t ring = 0; ring < whole.size(); ++ring) {
    who.push_back(-2 * grid_.rings[ring].size - (whole[ring] ? 1 : 0));
  }
  const Expr semaphore = writer_.MeetingSemaphore(std::move(who));
  int others = 0;
  for (size_t ring = 0; ring < whole.size(); ++ring) {
    const int size = grid_.rings[ring].size;
    const auto tell = [&](const Expr& steps) {
      writer_.Post(kSendQueue, semaphore, PeerAt(PlaceAhead(ring, steps)));
    };
    if (whole[ring] || size <= 2) {
      writer_.Repeat(1, size, tell);
      others += size - 1;
    } else {
      tell(1);
      tell(size - 1);
      others += 2;
    }
  }
  writer_.Await(kSendQueue, semaphore, others);
}

}  // namespace tpuvp::compiler
