#include "firmware/compiler/backend/access_history.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace tpuvp::compiler {

std::vector<MemoryAccess> AccessesOf(const Statement& statement, const Program& program) {
  std::vector<MemoryAccess> accesses;
  std::set<std::tuple<BufferId, Unit, bool>> seen;
  for (const auto& [id, unit, writes, is_signalled] : BufferUsesOf(statement)) {
    const Buffer& buffer = program.buffers[id];
    if (is_signalled || buffer.bytes == 0 || !seen.emplace(id, unit, writes).second) continue;
    const uint64_t begin = WindowOf(buffer.space).base + buffer.offset;
    accesses.push_back({unit, writes, buffer.space, begin, begin + buffer.bytes});
  }
  return accesses;
}

void AccessHistory::Record(const MemoryAccess& access, int time) {
  Times& times = times_[{access.unit, access.writes}];
  times.try_emplace(0, 0);
  const auto after = times.upper_bound(access.end);
  const int time_at_end = std::prev(after)->second;
  times.erase(times.lower_bound(access.begin), after);
  times[access.begin] = time;
  times[access.end] = time_at_end;
}

std::map<Unit, int> AccessHistory::ConflictsWith(const MemoryAccess& access) const {
  std::map<Unit, int> conflicts;
  for (const auto& [key, times] : times_) {
    const auto [unit, wrote] = key;
    if (!wrote && !access.writes) continue;
    for (auto piece = std::prev(times.upper_bound(access.begin));
         piece != times.end() && piece->first < access.end; ++piece) {
      if (piece->second > 0) conflicts[unit] = std::max(conflicts[unit], piece->second);
    }
  }
  return conflicts;
}

}  // namespace tpuvp::compiler
