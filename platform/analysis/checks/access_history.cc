#include "platform/analysis/checks/access_history.h"

namespace tpuvp {
namespace {

// Copies of one queue have no order, but the commands of the other units do.
bool IsInProgramOrder(const Access& earlier, const Access& later) {
  const EntryId& first = earlier.operation->id;
  const EntryId& second = later.operation->id;
  return first.core == second.core && first.queue == second.queue &&
         (!IsDmaQueue(second.queue) || first.sequence == second.sequence);
}

bool IsOrdered(const Access& earlier, const Access& later, const VectorClock& clock) {
  if (IsInProgramOrder(earlier, later)) return true;
  const Operation& first = *earlier.operation;
  return earlier.is_write ? first.LandedBefore(clock) : first.EndedBefore(clock);
}

// A race, if two accesses that nothing orders share a byte.
std::optional<Race> Collision(const Access& earlier, const Access& later) {
  try {
    const std::optional<ByteRange> overlap = FindOverlap(earlier.bytes, later.bytes);
    return overlap ? std::optional(Race{earlier, overlap}) : std::nullopt;
  } catch (const OverlapUndecided&) {
    return Race{earlier};
  }
}

void NoteReliance(const Access& earlier, const Access& later, const VectorClock& clock) {
  if (IsInProgramOrder(earlier, later)) return;
  Witness* witness = earlier.operation->SoleWitness(earlier.is_write, clock);
  if (witness == nullptr || witness->reliance) return;
  if (const std::optional<Race> race = Collision(earlier, later)) {
    witness->reliance = std::make_unique<Reliance>(
        Reliance{earlier.side(), later.side(), race->overlap, later.owner});
  }
}

// True only if it is sure and cheap to see.
bool Contains(const Access& outer, const Access& inner) {
  if (inner.bytes.address < outer.bytes.address || inner.end > outer.end) return false;
  if (outer.bytes.rank == 0 || outer.bytes == inner.bytes) return true;
  if (outer.bytes.rank > 1 || inner.bytes.rank > 1) return false;
  const uint64_t pitch = outer.bytes.axes[0].stride;
  const uint64_t column = (inner.bytes.address - outer.bytes.address) % pitch;
  return (inner.bytes.rank == 0 || inner.bytes.axes[0].stride % pitch == 0) &&
         column + inner.bytes.run_bytes <= outer.bytes.run_bytes;
}

// Cuts off the end of a contiguous access that a contiguous write covers.
void Trim(Access& old, const Access& write) {
  if (old.bytes.rank != 0 || write.bytes.rank != 0) return;
  if (write.bytes.address <= old.bytes.address) {
    old.bytes.address = write.end;
  } else if (write.end >= old.end) {
    old.end = write.bytes.address;
  }
  old.bytes.run_bytes = old.end - old.bytes.address;
}

}  // namespace

std::optional<Race> AccessHistory::Add(const Access& access, const VectorClock& clock) {
  std::optional<Race> race;
  const auto compare = [&](Access& old) {
    if (race) return false;
    if (!IsOrdered(old, access, clock)) {
      race = Collision(old, access);
      return false;
    }
    NoteReliance(old, access, clock);
    if (!access.is_write) return false;
    if (Contains(access, old)) return true;
    Trim(old, access);
    return false;
  };
  writes_.Visit(access, std::ref(compare));
  if (access.is_write) {
    reads_.Visit(access, std::ref(compare));
  } else {
    reads_.Prune(access, [&](const Access& old) {
      return Contains(access, old) && IsOrdered(old, access, clock);
    });
  }
  (access.is_write ? writes_ : reads_).Add(access);
  return race;
}

void AccessHistory::AddIssued(const Access& access, const VectorClock& clock) {
  AccessIndex& index = access.is_write ? writes_ : reads_;
  index.Prune(access, [&](const Access& old) { return old.operation->EndedBefore(clock); });
  index.Add(access);
}

std::optional<Race> AccessHistory::CheckAgainstIssued(const Access& access,
                                                      const VectorClock& clock) {
  std::optional<Race> race;
  const auto compare = [&](const Access& copy) {
    if (!copy.operation->EndedBefore(clock)) {
      if (!race) race = Collision(copy, access);
      return false;
    }
    NoteReliance(copy, access, clock);
    return true;
  };
  writes_.Visit(access, std::ref(compare));
  if (access.is_write) reads_.Visit(access, std::ref(compare));
  return race;
}

}  // namespace tpuvp
