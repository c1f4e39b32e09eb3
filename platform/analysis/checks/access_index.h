#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "platform/analysis/checks/operation.h"

namespace tpuvp {

struct Access {
  std::shared_ptr<Operation> operation;
  bool is_write = false;
  uint64_t end = 0;  // bytes.end()
  ByteSet bytes;
  Peer owner = 0;  // Of the memory.

  RaceSide side() const {
    return {operation->id, operation->pc, operation->cycle, is_write, bytes};
  }
};

// Any number of accesses, filed so that those near some bytes are found without looking at the
// rest.
class AccessIndex {
 public:
  // Says whether to remove the access. It may also shrink it.
  using Visitor = std::function<bool(Access&)>;

  void Add(const Access& access);
  // Visits every access that shares a byte with `near`, and perhaps a few more.
  void Visit(const Access& near, const Visitor& visit);
  // The same for removing what is redundant. It does nothing while that has cost more than a few
  // fruitless visits for each access added, so accesses that must all stay take linear time.
  void Prune(const Access& near, const Visitor& visit);

 private:
  // Accesses with the same outermost stride, by their offset within it. So the strips of one
  // matrix, whose spans all overlap, are told apart.
  struct Columns {
    uint64_t widest_bytes = 0;
    std::multimap<uint64_t, Access> by_offset;
  };
  // By where accesses begin, in units of their size class, and then by that stride. So one that
  // reaches an address begins in that unit or the one before.
  using SizeClass = std::map<std::pair<uint64_t, uint64_t>, Columns>;

  static void VisitColumns(Columns& columns, uint64_t pitch, const Access& near,
                           const Visitor& visit);

  std::map<int, SizeClass> by_span_bits_;
  int64_t prune_credit_ = 0;
};

}  // namespace tpuvp
