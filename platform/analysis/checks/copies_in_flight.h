#pragma once

#include <memory>
#include <vector>

#include "platform/analysis/checks/operation.h"

namespace tpuvp {

// The copies that a core must know to have ended before it exits. One is forgotten only if knowing
// the end of another implies knowing its own.
class CopiesInFlight {
 public:
  void Issue(std::shared_ptr<Operation> copy) { copies_.push_back(std::move(copy)); }
  // A copy starts, and knows `clock`.
  void Start(const Entry& copy, const VectorClock& clock);
  // The oldest whose end the clock does not know, or null.
  const Operation* FirstUnfinished(const VectorClock& clock) const;

 private:
  std::vector<std::shared_ptr<Operation>> copies_;
  size_t kept_ = 0;  // When some were last forgotten.
};

}  // namespace tpuvp
