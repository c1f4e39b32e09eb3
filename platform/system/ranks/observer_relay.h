#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/kernel/context.h"
#include "models/kernel/observer.h"

namespace tpuvp {

// Writes down the calls that it gets, each with the kernel's cycle.
class CallRecorder : public Observer {
 public:
  // Those since the last time.
  virtual std::string TakeCalls() = 0;
};

// What an observer answers when the cores launch, so that a recorder can answer for it.
struct ObserverWishes {
  bool instructions = false;
  std::vector<ScalarBounds> bounds;  // By mhartid.
};
ObserverWishes WishesOf(const Observer& observer, int cores);

// Null if nothing watches the run.
std::unique_ptr<CallRecorder> MakeCallRecorder(const Clock& clock,
                                               const std::optional<ObserverWishes>& wishes);

// Makes the calls of several recorders again, in an order that one kernel could have made them in.
class CallPlayer {
 public:
  CallPlayer(Observer& observer, const FailureLog& failures)
      : observer_(observer), failures_(failures) {}

  // The recordings are of the same cycles. Calls after the first failure's cycle are dropped.
  void Play(const std::vector<std::string>& recordings);

 private:
  class Tape;
  void PlayNext(Tape& tape);
  Command& ReadEntry(Tape& tape);

  Observer& observer_;
  const FailureLog& failures_;
  // By core and sequence. An observer may keep an entry's address until it has ended.
  std::map<std::pair<Peer, uint64_t>, Command> entries_;
};

}  // namespace tpuvp
