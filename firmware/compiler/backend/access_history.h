#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "firmware/compiler/ir/tile/walk.h"

namespace tpuvp::compiler {

// A unit's use of a whole buffer, by address.
struct MemoryAccess {
  Unit unit;
  bool writes;
  MemorySpace space;
  uint64_t begin;
  uint64_t end;

  bool ConflictsWith(const MemoryAccess& other) const {
    return (writes || other.writes) && begin < other.end && other.begin < end;
  }
};

// All that a statement may touch, each once, short of copies that have their own semaphores.
// Buffers must have their offsets.
std::vector<MemoryAccess> AccessesOf(const Statement& statement, const Program& program);

// When each unit last read and wrote each address. Times are positive and never go back.
class AccessHistory {
 public:
  void Record(const MemoryAccess& access, int time);
  // The last time at which each unit did something that conflicts with the access.
  std::map<Unit, int> ConflictsWith(const MemoryAccess& access) const;

 private:
  // An entry gives the time, or 0, from its address up to the next entry's.
  using Times = std::map<uint64_t, int>;

  // By unit, and whether it wrote.
  std::map<std::pair<Unit, bool>, Times> times_;
};

}  // namespace tpuvp::compiler
