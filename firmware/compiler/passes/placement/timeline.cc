#include "firmware/compiler/passes/placement/timeline.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// Buffers on chip are aligned to at least this.
constexpr int64_t kLeastBufferBytes = 64;

}  // namespace

void Timeline::Number(const Sequence& sequence, Nesting nesting) {
  sequences_.push_back(&sequence);
  nestings_[&sequence] = nesting;
  for (const Step& step : sequence.steps) {
    const int first = length_++;
    for (const Sequence& region : step.regions) {
      Number(region, {nesting.loop_depth + (step.node().As<op::While>() ? 1 : 0),
                      nesting.is_private || HasIndependentTurns(step.node())});
    }
    spans_[&step] = {first, length_ - 1};
  }
  ends_[&sequence] = length_++;
}

bool Occupancy::TryToTake(Span span, int64_t bytes, int64_t room_bytes) {
  if (bytes > room_bytes) return false;
  bytes = RoundUp(bytes, kLeastBufferBytes);
  const auto begin = used_bytes_.begin() + span.first;
  const auto end = used_bytes_.begin() + span.last + 1;
  if (*std::max_element(begin, end) + bytes > room_bytes) return false;
  std::for_each(begin, end, [bytes](int64_t& used) { used += bytes; });
  return true;
}

}  // namespace tpuvp::compiler
