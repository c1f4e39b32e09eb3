#include "platform/analysis/checks/access_history.h"

#include <algorithm>

namespace tpuvp {
namespace {

constexpr int kSmallestClassBits = 10;
constexpr int kClassStepBits = 2;
// Accesses that only several later ones together cover would pile up, so the oldest give way.
constexpr size_t kBucketCapacity = 256;

int ClassBitsOf(const Access& access) {
  int bits = kSmallestClassBits;
  while ((access.end - access.bytes.address - 1) >> bits != 0) bits += kClassStepBits;
  return bits;
}

bool IsOrdered(const Access& earlier, const Access& later, const VectorClock& clock) {
  const Operation& first = *earlier.operation;
  const EntryId& second = later.operation->id;
  if (first.id.core == second.core && first.id.queue == second.queue &&
      (!IsDmaQueue(second.queue) || first.id.sequence == second.sequence)) {
    return true;
  }
  return earlier.is_write ? first.LandedBefore(clock) : first.EndedBefore(clock);
}

void NoteReliance(const Access& earlier, const Access& later, const VectorClock& clock) {
  Operation& copy = *earlier.operation;
  if (!IsDmaQueue(copy.id.queue) || earlier.operation == later.operation) return;
  Witness* witness = copy.SoleWitness(earlier.is_write, clock);
  if (witness == nullptr || witness->reliance) return;
  if (const std::optional<ByteRange> overlap = FindOverlap(earlier.bytes, later.bytes)) {
    witness->reliance = {later.operation->id, later.operation->pc, *overlap};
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

template <typename Predicate>
void EraseIf(std::vector<Access>& accesses, Predicate predicate) {
  accesses.erase(std::remove_if(accesses.begin(), accesses.end(), predicate), accesses.end());
}

std::optional<Race> SearchBucket(std::vector<Access>& bucket, const Access& access,
                                 const VectorClock& clock) {
  bool any_covered = false;
  std::optional<Race> race;
  for (Access& old : bucket) {
    if (old.end <= access.bytes.address || access.end <= old.bytes.address) continue;
    if (!IsOrdered(old, access, clock)) {
      const std::optional<ByteRange> overlap = FindOverlap(old.bytes, access.bytes);
      if (overlap) race = Race{old, *overlap};
      continue;
    }
    NoteReliance(old, access, clock);
    if (access.is_write && Contains(access, old)) {
      old.operation.reset();
      any_covered = true;
    } else if (access.is_write) {
      Trim(old, access);
    }
  }
  if (any_covered) EraseIf(bucket, [](const Access& old) { return !old.operation; });
  return race;
}

}  // namespace

std::optional<Race> AccessHistory::Search(Index& index, const Access& access,
                                          const VectorClock& clock) {
  for (auto& [bits, buckets] : index) {
    auto bucket = buckets.lower_bound(std::max<uint64_t>(access.bytes.address >> bits, 1) - 1);
    while (bucket != buckets.end() && bucket->first <= (access.end - 1) >> bits) {
      if (std::optional<Race> race = SearchBucket(bucket->second, access, clock)) return race;
      bucket = bucket->second.empty() ? buckets.erase(bucket) : std::next(bucket);
    }
  }
  return std::nullopt;
}

std::optional<Race> AccessHistory::Add(const Access& access, const VectorClock& clock) {
  std::optional<Race> race = Search(writes_, access, clock);
  if (!race && access.is_write) race = Search(reads_, access, clock);

  const int bits = ClassBitsOf(access);
  Bucket& bucket = (access.is_write ? writes_ : reads_)[bits][access.bytes.address >> bits];
  if (!access.is_write) {
    EraseIf(bucket, [&](const Access& old) {
      return Contains(access, old) && IsOrdered(old, access, clock);
    });
  }
  if (bucket.size() == kBucketCapacity) {
    bucket.erase(bucket.begin(), bucket.begin() + kBucketCapacity / 4);
  }
  bucket.push_back(access);
  return race;
}

}  // namespace tpuvp
