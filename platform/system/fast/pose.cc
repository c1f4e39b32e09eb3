#include "platform/system/fast/pose.h"

#include <algorithm>

#include "platform/system/core.h"

namespace tpuvp {
namespace {

// A queue that gains no more than this share of a period cannot make a later one longer by more.
constexpr double kMostDrift = 0.002;

bool IsNear(Cycle a, Cycle b, Cycle period_cycles) {
  return std::max(a, b) - std::min(a, b) <= kMostDrift * period_cycles;
}

bool StandsAlike(const CorePose::Queue& before, const CorePose::Queue& after, Cycle cycles) {
  if (before.id != after.id || before.depth != after.depth || before.kind != after.kind ||
      before.semaphore != after.semaphore) {
    return false;
  }
  if (before.sequence == after.sequence) return after.kind == EntryKind::kWait;
  return IsNear(before.cycles_since_issue, after.cycles_since_issue, cycles) &&
         IsNear(before.cycles_since_start, after.cycles_since_start, cycles);
}

bool FindGains(const CorePose& before, const CorePose& after, const FastCore& core,
               CoreStride& stride) {
  for (const auto& [semaphore, value] : before.semaphores) {
    const auto later = after.semaphores.find(semaphore);
    if (later == after.semaphores.end() || later->second < value) return false;
  }
  for (const auto& [semaphore, value] : after.semaphores) {
    const auto earlier = before.semaphores.find(semaphore);
    const uint64_t gain = value - (earlier == before.semaphores.end() ? 0 : earlier->second);
    if (gain == 0) continue;
    const auto waits_for_it = [id = semaphore](const CorePose::Queue& queue) {
      return queue.kind == EntryKind::kWait && queue.semaphore == id;
    };
    if (stride.period.instructions == 0 || core.HasWaitedOn(semaphore, before.position) ||
        std::any_of(after.queues.begin(), after.queues.end(), waits_for_it)) {
      return false;
    }
    stride.gains[semaphore] = gain;
  }
  return true;
}

}  // namespace

CorePose::CorePose(const Core& core, Cycle now)
    : position(core.scalar().fast()->position()),
      cycles_ahead(std::max(core.scalar().hart().cycle, now) - now),
      semaphores(core.sync().Values()) {
  for (const QueueId id : core.Queues()) {
    const std::vector<const Entry*> entries = core.UnitOf(id)->EntriesOf(id);
    if (entries.empty()) continue;
    const Entry& oldest = *entries.front();
    // A command that has not started has the cycle of the last to use its place.
    const bool runs = oldest.is_command() && oldest.command().start_cycle > oldest.issue_cycle;
    queues.push_back({id, entries.size(), oldest.id.sequence, oldest.kind,
                      oldest.is_command() ? kNoSemaphore : oldest.semaphore,
                      now - oldest.issue_cycle, runs ? now - oldest.command().start_cycle : 0});
  }
}

std::optional<CoreStride> StrideBetween(const CorePose& before, const CorePose& after, Cycle cycles,
                                        const FastCore& core) {
  const CorePosition& first = before.position;
  const CorePosition& last = after.position;
  if (first.pc != last.pc || first.issued_part != last.issued_part ||
      first.is_waiting != last.is_waiting ||
      !IsNear(before.cycles_ahead, after.cycles_ahead, cycles) ||
      !std::equal(before.queues.begin(), before.queues.end(), after.queues.begin(),
                  after.queues.end(),
                  [&](const auto& a, const auto& b) { return StandsAlike(a, b, cycles); })) {
    return std::nullopt;
  }
  CoreStride stride{{last.instructions - first.instructions, last.entries - first.entries}};
  // A core that runs and issues nothing may be anywhere in a long computation.
  const bool has_issued = last.stream.count != first.stream.count;
  if (!has_issued && !(last.is_held && stride.period.instructions == 0)) return std::nullopt;
  if (!FindGains(before, after, core, stride)) return std::nullopt;
  stride.period.hash = last.stream.Since(first.stream);
  return stride;
}

}  // namespace tpuvp
