#pragma once

#include <optional>

#include "platform/analysis/checks/access_index.h"

namespace tpuvp {

struct Race {
  Access earlier;
  // None if the two are unordered, and too irregular to tell whether they share a byte.
  std::optional<ByteRange> overlap;
};

// The accesses to one memory that a later one could still race with. One is forgotten only for a
// later one that covers it and is ordered after it, since whatever races with it races with that.
class AccessHistory {
 public:
  // Checks an access by an operation that knows `clock`, and adds it.
  std::optional<Race> Add(const Access& access, const VectorClock& clock);

  // These two are for the scalar core, whose own accesses are far too many to keep. It compares
  // them with the copies that it has issued, until it knows that they have ended.
  void AddIssued(const Access& access, const VectorClock& clock);
  std::optional<Race> CheckAgainstIssued(const Access& access, const VectorClock& clock);

 private:
  AccessIndex reads_;
  AccessIndex writes_;
};

}  // namespace tpuvp
