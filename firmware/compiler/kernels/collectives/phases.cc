#include "firmware/compiler/kernels/collectives/phases.h"

#include <algorithm>

#include "firmware/compiler/kernels/collectives/reduction.h"
#include "firmware/compiler/kernels/collectives/ring_phase.h"

namespace tpuvp::compiler {
namespace {

// A gather this short fits its queue, where its waits hold up nothing else, so it needs no pause.
constexpr int64_t kQueuedLaneTurns = 12;

// Every chip sends to every other, and then waits for all that it is sent.
class DirectPhase {
 public:
  DirectPhase(const PhaseWork& work, const PhaseContext& context)
      : work_(work),
        collective_(context.collective),
        member_(context.member),
        writer_(context.writer),
        ring_(work.phase.ring),
        size_(member_.grid().rings[ring_].size),
        landed_(writer_.NewSemaphores(work.gathers() ? kSendQueue : kVectorQueue)) {
    if (!work.gathers()) slots_ = writer_.NewScratch(MemorySpace::kVmem, work.result, size_ + 1);
  }

  void Send() const {
    if (work_.gathers()) {
      const Piece own = member_.PartAt(work_.whole, ring_, member_.place());
      return writer_.Repeat(1, size_, [&](const Expr& steps) {
        const Expr peer = member_.PeerAt(member_.PlaceAhead(ring_, steps));
        writer_.Move(kSendQueue, own, own, {peer, landed_});
      });
    }
    // The last is this chip itself.
    writer_.Repeat(1, size_ + 1, [&](const Expr& steps) {
      const Expr place = member_.PlaceAhead(ring_, steps);
      const Piece part = scatters() ? member_.PartAt(work_.whole, ring_, place) : work_.whole;
      writer_.Move(kSendQueue, part, slots_.Slot(member_.position(ring_), part),
                   {member_.PeerAt(place), landed_});
    });
  }

  void Receive() const {
    if (work_.gathers()) return writer_.Await(kSendQueue, landed_, size_ - 1);
    const auto slot = [&](int index) { return slots_.Slot(index, work_.result); };
    const Expr may_store = writer_.NewSemaphores(kSendQueue);
    writer_.Await(kVectorQueue, landed_, size_);
    writer_.Append(
        Reduce(collective_, slot(0), slot(1), size_ - 1, slot(size_), writer_.emitter()));
    writer_.Post(kVectorQueue, may_store);
    // A reduce may overwrite what it has sent.
    if (!scatters()) writer_.Post(kSendQueue, may_store);
    writer_.Await(kSendQueue, may_store, scatters() ? 1 : 2);
    writer_.Move(kSendQueue, slot(size_), work_.result, {});
  }

 private:
  bool scatters() const { return work_.phase.kind == Phase::Kind::kScatter; }

  const PhaseWork& work_;
  const Node& collective_;
  const Member& member_;
  ExchangeWriter& writer_;
  int ring_;
  int size_;
  Expr landed_;
  // By position, so that all chips reduce in one order; then one for the result.
  Piece slots_;
};

void AwaitEarlierStages(bool fetches, ExchangeWriter& writer) {
  const Expr ended = writer.NewSemaphores(kSendQueue);
  writer.Post(kSendQueue, ended);
  if (fetches) {
    const Expr may_fetch = writer.NewSemaphores(kFetchQueue);
    writer.Post(kSendQueue, may_fetch);
    writer.Await(kFetchQueue, may_fetch);
  }
  writer.Await(kSendQueue, ended);
}

// The queues are in order, so all links take a turn before any takes its next. All turns are below
// `end`.
void TakeTurn(const std::vector<RingPhase>& rings, const Expr& turn, int64_t end,
              ExchangeWriter& writer) {
  int lanes = 0;
  for (const RingPhase& ring : rings) lanes = std::max(lanes, ring.lanes());
  writer.Repeat(0, lanes, [&](const Expr& lane) {
    for (const RingPhase& ring : rings) {
      const Expr has_lane = ring.lanes() == lanes ? 1 : Less(lane, ring.lanes());
      const Expr has_turn = ring.turns() >= end ? 1 : Less(turn, ring.turns());
      writer.When(has_lane * has_turn, [&] { ring.TakeTurn(turn, lane); });
    }
  });
}

}  // namespace

void WriteStage(const std::vector<PhaseWork>& works, const PhaseContext& context) {
  ExchangeWriter& writer = context.writer;
  std::vector<DirectPhase> directs;
  std::vector<RingPhase> rings;
  int64_t turns = 0;
  int64_t lane_turns = 0;
  double cycles = 0;
  for (const PhaseWork& work : works) {
    cycles = std::max(cycles, work.phase.cycles);
    if (work.phase.direct) {
      directs.emplace_back(work, context);
    } else {
      turns = std::max(turns, rings.emplace_back(work, context).turns());
      lane_turns += rings.back().lanes() * rings.back().turns();
    }
  }
  AwaitEarlierStages(!rings.empty() && !works[0].gathers(), writer);
  for (const DirectPhase& direct : directs) direct.Send();
  TakeTurn(rings, 0, 1, writer);
  const auto take_turn = [&](const Expr& turn) { TakeTurn(rings, turn, turns, writer); };
  if (works[0].gathers() && lane_turns <= kQueuedLaneTurns) {
    writer.Repeat(1, turns, take_turn);
    writer.Fly(cycles);
  } else {
    const double first_cycles = cycles / std::max<int64_t>(turns - 1, 1);
    writer.Fly(first_cycles);
    writer.RepeatWithPauses(1, turns, cycles - first_cycles, take_turn);
  }
  for (const DirectPhase& direct : directs) direct.Receive();
}

}  // namespace tpuvp::compiler
