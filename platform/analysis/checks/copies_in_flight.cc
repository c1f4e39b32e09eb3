#include "platform/analysis/checks/copies_in_flight.h"

#include <algorithm>

namespace tpuvp {

void CopiesInFlight::Start(const Entry& copy, const VectorClock& clock) {
  constexpr size_t kFewCopies = 16;
  if (copies_.size() < 2 * kept_ + kFewCopies) return;
  // With no semaphore of its own, only its queue's signal tells of it, and of all before it too.
  const auto d = copy.command().Read<DmaDescriptor>();
  const bool is_silent = d.done_semaphore == kNoSemaphore && d.arrival_semaphore == kNoSemaphore;
  const auto is_implied = [&](const std::shared_ptr<Operation>& other) {
    const bool is_ahead = other->id.queue == copy.id.queue && other->id.sequence < copy.id.sequence;
    return (is_silent && is_ahead) || other->EndedBefore(clock);
  };
  copies_.erase(std::remove_if(copies_.begin(), copies_.end(), is_implied), copies_.end());
  kept_ = copies_.size();
}

const Operation* CopiesInFlight::FirstUnfinished(const VectorClock& clock) const {
  for (const std::shared_ptr<Operation>& copy : copies_) {
    if (!copy->EndedBefore(clock)) return copy.get();
  }
  return nullptr;
}

}  // namespace tpuvp
