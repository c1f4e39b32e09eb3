#pragma once

#include <cstdint>

#include "firmware/compiler/kernels/collectives/phases.h"

namespace tpuvp::compiler {

// A scatter or a gather in which data goes from neighbour to neighbour. Each lane carries its share
// of every part, even lanes forwards and odd ones backwards.
//
// In turn t a lane takes in message t - 1 and sends message t. Copies land in any order, so message
// t uses slot and semaphore t % 2, and leaves only when the receiver has given a credit for message
// t - 2.
class RingPhase {
 public:
  RingPhase(const PhaseWork& work, const PhaseContext& context);

  int lanes() const { return work_.phase.lanes; }
  int64_t turns() const { return messages() + 1; }
  // Turn 0 must be a constant.
  void TakeTurn(const Expr& turn, const Expr& lane) const;

 private:
  struct Turn {
    Expr number;
    Expr lane;
    // Of the lane's two slots and semaphores: those of the messages sent and taken in.
    Expr sending;
    Expr taking;
    Expr next;
    Expr previous;
  };

  int64_t steps() const { return size_ - 1; }
  int64_t messages() const { return chunks_ * steps(); }

  // The lane's share of the part of the chip that lies so many steps behind this one.
  Piece ShareBehind(const Turn& turn, const Expr& steps) const;
  void AwaitDataAndCredit(const Turn& turn) const;
  // Whether the slot that the turn empties will be used again.
  Expr ReusesSlot(const Turn& turn) const;
  void PassOn(const Turn& turn) const;
  void AddOn(const Turn& turn) const;
  void SendSum(const Turn& turn, const Piece& sum, const Expr& done) const;
  void StartChunk(const Turn& turn, const Expr& chunk) const;

  const PhaseWork& work_;
  const Node& collective_;
  const Member& member_;
  ExchangeWriter& writer_;
  int size_;
  Expr ahead_;
  Expr behind_;
  int64_t chunks_ = 1;
  // Each has two for each lane.
  Expr may_send_;
  Expr may_reduce_;
  Expr may_fetch_;
  Piece incoming_;
  Piece sums_;
};

}  // namespace tpuvp::compiler
