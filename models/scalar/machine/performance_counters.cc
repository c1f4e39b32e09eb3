#include "models/scalar/machine/performance_counters.h"

#include "models/arch/isa/csrs.h"

namespace tpuvp {
namespace {

constexpr int kCycleCounter = 0;
constexpr int kTimeCounter = 1;  // The CLINT has it.
constexpr int kInstructionCounter = 2;

// Each starts a block of CSRs with one for each counter.
constexpr uint32_t kMcycle = CsrNumber("mcycle");
constexpr uint32_t kCycle = CsrNumber("cycle");
constexpr uint32_t kMcountinhibit = CsrNumber("mcountinhibit");

constexpr uint64_t kEventMask = (1 << kEventQueuesShift) - 1;
constexpr uint64_t kQueuesMask = ((uint64_t{1} << kQueueIdLimit) - 1) << kEventQueuesShift;

}  // namespace

bool PerformanceCounters::ConcernsUnits(uint32_t csr) {
  const uint32_t block = csr - csr % kCounters;
  return block == kMcountinhibit ||
         ((block == kMcycle || block == kCycle) && csr % kCounters > kInstructionCounter);
}

uint64_t PerformanceCounters::Drift(int counter, CoreProgress progress) const {
  if (inhibited_ >> counter & 1) return 0;
  if (counter == kCycleCounter) return progress.cycles;
  return counter == kInstructionCounter ? progress.instructions : 0;
}

std::optional<uint64_t> PerformanceCounters::Read(uint32_t csr, CoreProgress progress) const {
  const int counter = static_cast<int>(csr % kCounters);
  const uint32_t block = csr - counter;
  if (csr == kMcountinhibit) return inhibited_;
  if (block == kMcountinhibit && counter > kInstructionCounter) return events_[counter];
  if ((block != kMcycle && block != kCycle) || counter == kTimeCounter) return std::nullopt;
  return values_[counter] + Drift(counter, progress);
}

bool PerformanceCounters::Write(uint32_t csr, uint64_t value, CoreProgress progress) {
  if (!Read(csr, progress)) return false;
  const int counter = static_cast<int>(csr % kCounters);
  if (csr == kMcountinhibit) {
    for (int each = 0; each < kCounters; ++each) values_[each] += Drift(each, progress);
    inhibited_ = value & ~(1U << kTimeCounter);
    for (int each = 0; each < kCounters; ++each) values_[each] -= Drift(each, progress);
  } else if (csr - counter == kMcountinhibit) {
    const bool exists = (value & kEventMask) != 0 && (value & kEventMask) < kCounterEvents;
    events_[counter] = exists ? value & (kEventMask | kQueuesMask) : 0;
    selected_ = (selected_ & ~(1U << counter)) | uint32_t{exists} << counter;
  } else {
    values_[counter] = value - Drift(counter, progress);
  }
  return true;
}

void PerformanceCounters::Add(CounterEvent event, QueueId queue, uint64_t amount) {
  for (uint32_t left = selected_ & ~inhibited_; left != 0; left &= left - 1) {
    const int counter = __builtin_ctz(left);
    const uint64_t queues = events_[counter] >> kEventQueuesShift;
    if ((events_[counter] & kEventMask) == static_cast<uint64_t>(event) &&
        (queues == 0 || (queues >> queue & 1) != 0)) {
      values_[counter] += amount;
    }
  }
}

}  // namespace tpuvp
