#pragma once

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "firmware/compiler/kernels/collectives/piece.h"
#include "firmware/compiler/kernels/emitter.h"

namespace tpuvp::compiler {

// Sends and stores. The rest of the program orders itself against this queue alone.
inline constexpr QueueId kSendQueue = DmaQueue(kFirstCollectiveQueue);
inline constexpr QueueId kFetchQueue = DmaQueue(kFirstCollectiveQueue + 1);

// What the collectives of a program share.
struct ExchangeResources {
  std::map<std::vector<int>, BufferId> tables;
  // The first of each run of semaphores, by the queue that waits on them and their number.
  std::map<std::pair<QueueId, int>, std::vector<SemaphoreId>> semaphore_runs;
  std::map<std::vector<int>, SemaphoreId> meetings;
  int semaphore_count = 0;
};

// Writes the statements of one collective, as core 0 runs them.
class ExchangeWriter {
 public:
  // Which semaphores a copy signals, and whose memory it writes.
  struct Route {
    Expr peer = kThisCore;
    Expr arrival = kNoSemaphore;
    Expr done = kNoSemaphore;
  };

  ExchangeWriter(Emitter& emitter, ExchangeResources& resources)
      : emitter_(emitter), resources_(resources) {}

  const Emitter& emitter() const { return emitter_; }

  // The first of `count` packed pieces.
  Piece NewScratch(MemorySpace space, const Piece& like, int64_t count);
  const std::vector<BufferId>& scratch() const { return scratch_; }

  // The first of a run. Every collective takes the same ones, so another chip may signal them only
  // once this one has said that it is ready.
  Expr NewSemaphores(QueueId waiting_queue, int count = 1);
  // Where chips say that they are ready, which they may do early. So it is shared only by
  // collectives in which the same chips tell each other; `who` names those.
  Expr MeetingSemaphore(std::vector<int> who);

  Expr Keep(const Expr& value) { return emitter_.Keep(value, *block_); }
  Piece Keep(Piece piece);
  // From a constant in scalar memory. Entries are below 65,536.
  Expr LookUp(const std::vector<int>& table, const Expr& index);
  Expr PeerAt(const Expr& chip) const { return chip * emitter_.machine().cores + 1; }

  void Move(QueueId queue, const Piece& from, const Piece& to, const Route& route);
  void Clear(const Piece& piece);
  // Does nothing for a count of 0.
  void Await(QueueId queue, const Expr& semaphore, const Expr& count = 1);
  void Post(QueueId queue, const Expr& semaphore, const Expr& peer = kThisCore);
  void Append(Block statements);

  void When(const Expr& condition, const std::function<void()>& write);
  void Repeat(int64_t begin, int64_t end, const std::function<void(const Expr&)>& write);

  // What is written next will wait for the network, so other work may be issued first.
  void Pause();
  void set_may_pause(bool may_pause) { may_pause_ = may_pause; }
  // The statements between pauses.
  std::vector<Block> Finish();

 private:
  Block Capture(const std::function<void()>& write);

  Emitter& emitter_;
  ExchangeResources& resources_;
  std::map<std::pair<QueueId, int>, size_t> runs_taken_;
  std::vector<BufferId> scratch_;
  std::vector<Block> parts_;
  bool may_pause_ = false;
  Block part_;
  Block* block_ = &part_;
};

}  // namespace tpuvp::compiler
