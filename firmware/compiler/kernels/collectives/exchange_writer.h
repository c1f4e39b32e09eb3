#pragma once

#include <array>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "firmware/compiler/kernels/collectives/piece.h"
#include "firmware/compiler/kernels/emitter.h"

namespace tpuvp::compiler {

// A track is two DMA queues and their semaphores. It runs one collective at a time.
inline constexpr int kTracks = 2;
// These name the queues of any track. The first sends and stores. The rest of the program orders
// itself against it alone.
inline constexpr QueueId kSendQueue = DmaQueue(kFirstCollectiveQueue);
inline constexpr QueueId kFetchQueue = DmaQueue(kFirstCollectiveQueue + 1);

// What the collectives of a program share.
struct ExchangeResources {
  struct Track {
    // The first of each run of semaphores, by the queue that waits on them and their number.
    std::map<std::pair<QueueId, int>, std::vector<SemaphoreId>> semaphore_runs;
    std::map<std::vector<int>, SemaphoreId> meetings;
  };
  std::array<Track, kTracks> tracks;
  std::map<std::vector<int>, BufferId> tables;
  int semaphore_count = 0;
};

// Writes the statements of one collective, as a shard's first core runs them. A shard is a chip,
// or a core that has a partition of its own. Shards are numbered as their chips and cores are.
class ExchangeWriter {
 public:
  // Which semaphores a copy signals, and whose memory it writes.
  struct Route {
    Expr peer = kThisCore;
    Expr arrival = kNoSemaphore;
    Expr done = kNoSemaphore;
  };

  ExchangeWriter(Emitter& emitter, ExchangeResources& resources, int track, Expr shard)
      : emitter_(emitter), resources_(resources), track_(track), shard_(std::move(shard)) {}

  Emitter& emitter() const { return emitter_; }
  // The running one.
  const Expr& shard() const { return shard_; }

  // The first of `count` packed pieces.
  Piece NewScratch(MemorySpace space, const Piece& like, int64_t count);

  // The first of a run. Every collective of a track takes the same ones, so another chip may signal
  // them only once this one has said that it is ready.
  Expr NewSemaphores(QueueId waiting_queue, int count = 1);
  // Where chips say that they are ready, which they may do early. So it is shared only by
  // collectives in which the same chips tell each other; `who` names those.
  Expr MeetingSemaphore(std::vector<int> who);

  Expr Keep(const Expr& value) { return emitter_.Keep(value, *block_); }
  Piece Keep(Piece piece);
  // From a constant in scalar memory. Entries are below 65,536.
  Expr LookUp(const std::vector<int>& table, const Expr& index);
  Expr PeerAt(const Expr& shard) const { return shard * emitter_.machine().cores + 1; }

  void Move(QueueId queue, const Piece& from, const Piece& to, const Route& route);
  void Clear(const Piece& piece);
  // Does nothing for a count of 0.
  void Await(QueueId queue, const Expr& semaphore, const Expr& count = 1);
  void Post(QueueId queue, const Expr& semaphore, const Expr& peer = kThisCore);
  void Append(Block statements);

  void When(const Expr& condition, const std::function<void()>& write);
  void Repeat(int64_t begin, int64_t end, const std::function<void(const Expr&)>& write);

  // What has been written keeps the network busy for about so much longer.
  void Fly(double cycles) { flight_cycles_ += cycles; }
  // What is written next will wait for that, so other work may be issued first.
  void Pause();
  // As Repeat, with a pause before each turn. The turns fly for `cycles` in all.
  void RepeatWithPauses(int64_t begin, int64_t end, double cycles,
                        const std::function<void(const Expr&)>& write);
  // It needs the VMEM that other work would.
  void ForbidOverlap() { may_overlap_ = false; }

  Exchange Finish(BufferId input, BufferId output);

 private:
  QueueId OnTrack(QueueId queue) const { return IsDmaQueue(queue) ? queue + 2 * track_ : queue; }
  Block Capture(const std::function<void()>& write);

  Emitter& emitter_;
  ExchangeResources& resources_;
  int track_;
  Expr shard_;
  std::map<std::pair<QueueId, int>, size_t> runs_taken_;
  Exchange exchange_;
  Block* block_ = &exchange_.body;
  double flight_cycles_ = 0;
  bool may_overlap_ = true;
};

}  // namespace tpuvp::compiler
