#include "firmware/compiler/backend/live_ranges.h"

#include <algorithm>

namespace tpuvp::compiler {

void LiveRanges::Use(int id, bool reads) {
  LiveRange& range = ranges_[id];
  if (!range.used()) {
    range.first = step_;
    starts_with_read_[id] = reads;
  }
  range.last = step_;
  used_.push_back(id);
}

void LiveRanges::EnterLoop() { open_loops_.push_back({{++step_}, used_.size()}); }

void LiveRanges::LeaveLoop() {
  Loop& loop = loops_.emplace_back(open_loops_.back());
  open_loops_.pop_back();
  loop.steps.last = step_++;
  loop.end_use = used_.size();
}

std::vector<LiveRange> LiveRanges::AcrossLoops() const {
  std::vector<LiveRange> widened = ranges_;
  for (const Loop& loop : loops_) {
    for (size_t use = loop.first_use; use < loop.end_use; ++use) {
      const int id = used_[use];
      const bool inside =
          ranges_[id].first >= loop.steps.first && ranges_[id].last <= loop.steps.last;
      if (inside && !starts_with_read_[id]) continue;
      widened[id] = {std::min(widened[id].first, loop.steps.first),
                     std::max(widened[id].last, loop.steps.last)};
    }
  }
  return widened;
}

}  // namespace tpuvp::compiler
