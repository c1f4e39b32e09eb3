#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "platform/analysis/checks/byte_overlap.h"
#include "platform/analysis/checks/operation.h"

namespace tpuvp {

struct Access {
  std::shared_ptr<Operation> operation;
  bool is_write = false;
  uint64_t end = 0;  // bytes.end()
  ByteSet bytes;
};

struct Race {
  Access earlier;
  ByteRange overlap;
};

// The accesses to one memory that a later one could still race with.
class AccessHistory {
 public:
  // Adds an access by an operation that knows `clock`, and forgets those that it stands in for.
  std::optional<Race> Add(const Access& access, const VectorClock& clock);

 private:
  // Accesses are filed by the size class of their span, and then by where they begin, in buckets
  // of that size. So one that reaches an address begins in that bucket or the one before.
  using Bucket = std::vector<Access>;
  using Index = std::map<int, std::map<uint64_t, Bucket>>;

  static std::optional<Race> Search(Index& index, const Access& access, const VectorClock& clock);

  Index reads_;
  Index writes_;
};

}  // namespace tpuvp
