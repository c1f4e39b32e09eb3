#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "firmware/compiler/ir/tile/walk.h"

namespace tpuvp::compiler {

// Whose unit it is, on a chip with two cores.
enum Side : uint8_t { kOwnCore, kOtherCore };

// A way for one unit to tell another that its earlier commands have ended. The nth wait on a
// channel pairs with its nth signal.
struct Channel {
  Unit producer;
  Unit consumer;
  Side producer_side = kOwnCore;
  // Of the block that its pairs stand in. A pair inside another must not take the outer's count.
  int depth = 0;
};

// Gives each channel a semaphore for every pair of queues. None has two producers, since one that
// ran ahead could stand in for the other.
class Channels {
 public:
  Channels(int mxu_count, int reserved_semaphores)
      : mxu_count_(mxu_count), semaphore_count_(reserved_semaphores) {}

  int semaphore_count() const { return semaphore_count_; }
  // Whether a unit's commands take effect in the order of their issue.
  bool KeepsOrder(Unit unit) const { return !IsDmaQueue(unit) && QueuesOf(unit).size() == 1; }

  Block Signals(const Channel& channel);
  Block Waits(const Channel& channel);

 private:
  struct Wire {
    QueueId from;
    QueueId to;
    SemaphoreId semaphore;
  };

  std::vector<QueueId> QueuesOf(Unit unit) const;
  const std::vector<Wire>& WiresOf(const Channel& channel);

  int mxu_count_;
  int semaphore_count_;
  std::map<std::tuple<Unit, Unit, Side, int>, std::vector<Wire>> wires_;
};

}  // namespace tpuvp::compiler
