#include "firmware/compiler/kernels/collectives/ring_phase.h"

#include <algorithm>

#include "firmware/compiler/ir/tile/natural_division.h"
#include "firmware/compiler/kernels/collectives/reduction.h"

namespace tpuvp::compiler {

RingPhase::RingPhase(const PhaseWork& work, const PhaseContext& context)
    : work_(work),
      collective_(context.collective),
      member_(context.member),
      writer_(context.writer),
      size_(member_.grid().rings[work.phase.ring].size),
      ahead_(member_.PeerAt(member_.PlaceAhead(work.phase.ring, 1))),
      behind_(size_ == 2 ? ahead_ : member_.PeerAt(member_.PlaceAhead(work.phase.ring, steps()))),
      may_send_(writer_.NewSemaphores(kSendQueue, 2 * lanes())) {
  if (work.gathers()) return;
  const Piece share = work.result.Cut(0, lanes());
  chunks_ = std::min(work.phase.chunks, share.max_columns);
  may_reduce_ = writer_.NewSemaphores(kVectorQueue, 2 * lanes());
  may_fetch_ = writer_.NewSemaphores(kFetchQueue, 2 * lanes());
  incoming_ = writer_.NewScratch(MemorySpace::kVmem, share.Cut(0, chunks_), 2 * lanes());
  sums_ = writer_.NewScratch(MemorySpace::kVmem, incoming_, 2 * lanes());
}

void RingPhase::TakeTurn(const Expr& number, const Expr& lane) const {
  const Expr sending = writer_.Keep(lane * 2 + (number & 1));
  const Expr swap = size_ == 2 ? 0 : writer_.Keep((lane & 1) * (behind_ - ahead_));
  const Turn turn = {number, lane, sending, sending ^ 1, ahead_ + swap, behind_ - swap};
  if (work_.gathers()) return PassOn(turn);
  if (number.Is(0)) return StartChunk(turn, 0);
  AddOn(turn);
}

Piece RingPhase::ShareBehind(const Turn& turn, const Expr& steps) const {
  const int ring = work_.phase.ring;
  const Expr ahead = size_ - steps + (turn.lane & 1) * (steps * 2 - size_);
  const Piece part = member_.PartAt(work_.whole, ring, member_.PlaceAhead(ring, ahead));
  return writer_.Keep(part.Cut(turn.lane, lanes()));
}

void RingPhase::AwaitDataAndCredit(const Turn& turn) const {
  const Expr credits = messages() <= 2 ? 0 : Less(1, turn.number) & Less(turn.number, messages());
  writer_.Await(kSendQueue, may_send_ + turn.sending, credits + 1);
}

Expr RingPhase::ReusesSlot(const Turn& turn) const {
  return messages() <= 2 ? 0 : Less(turn.number + 1, messages());
}

void RingPhase::PassOn(const Turn& turn) const {
  if (!turn.number.Is(0)) {
    AwaitDataAndCredit(turn);
    writer_.When(ReusesSlot(turn),
                 [&] { writer_.Post(kSendQueue, may_send_ + turn.taking, turn.previous); });
  }
  writer_.When(Less(turn.number, messages()), [&] {
    const Piece share = ShareBehind(turn, turn.number);
    writer_.Move(kSendQueue, share, share, {turn.next, may_send_ + turn.taking});
  });
}

void RingPhase::SendSum(const Turn& turn, const Piece& sum, const Expr& done) const {
  writer_.Move(kSendQueue, sum, incoming_.Slot(turn.sending, sum),
               {turn.next, may_reduce_ + turn.sending, done});
}

void RingPhase::StartChunk(const Turn& turn, const Expr& chunk) const {
  SendSum(turn, writer_.Keep(ShareBehind(turn, 1).Cut(chunk, chunks_)), kNoSemaphore);
}

// A chunk that has been all the way round is stored while the next one sets out.
void RingPhase::AddOn(const Turn& turn) const {
  const Expr chunk = chunks_ == 1 ? 0 : writer_.Keep(Quotient(turn.number - 1, steps()));
  const Expr step = steps() == 1 ? 1 : writer_.Keep(turn.number - chunk * steps());
  const Piece own = writer_.Keep(ShareBehind(turn, step + 1).Cut(chunk, chunks_));
  const Piece sum = writer_.Keep(sums_.Slot(turn.taking, own));

  writer_.When(messages() <= 2 ? 0 : Less(2, turn.number),
               [&] { writer_.Await(kFetchQueue, may_fetch_ + turn.taking); });
  writer_.Move(kFetchQueue, own, sum, {kThisCore, kNoSemaphore, may_reduce_ + turn.taking});

  writer_.Await(kVectorQueue, may_reduce_ + turn.taking, 2);
  writer_.Append(
      Reduce(collective_, sum, incoming_.Slot(turn.taking, own), 1, sum, writer_.emitter()));
  writer_.Post(kVectorQueue, may_send_ + turn.sending);
  const Expr reuses = writer_.Keep(ReusesSlot(turn));
  writer_.When(reuses, [&] { writer_.Post(kVectorQueue, may_send_ + turn.taking, turn.previous); });

  AwaitDataAndCredit(turn);
  const Expr done = (may_fetch_ + turn.taking) * reuses;
  writer_.When(Less(step, steps()), [&] { SendSum(turn, sum, done); });
  writer_.When(Equal(step, steps()), [&] {
    const Piece result = writer_.Keep(work_.result.Cut(turn.lane, lanes())).Cut(chunk, chunks_);
    writer_.Move(kSendQueue, sum, result, {kThisCore, kNoSemaphore, done});
    writer_.When(Less(chunk + 1, chunks_), [&] { StartChunk(turn, chunk + 1); });
  });
}

}  // namespace tpuvp::compiler
