#include "firmware/compiler/passes/order/least_memory.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/compiler/passes/order/dependences.h"

namespace tpuvp::compiler::order {
namespace {

// The HBM that a block's own buffers hold, as its statements run.
class Holdings {
 public:
  Holdings(const Block& block, const Program& program, const std::vector<int>& all_uses)
      : program_(&program), users_left_(all_uses.size()), is_held_(all_uses.size()) {
    const std::vector<int> own_uses = UseCountsOf(block, program);
    for (const Statement& statement : block) {
      std::set<BufferId>& buffers = buffers_.emplace_back();
      for (const BufferUse& use : BufferUsesOf(statement)) {
        const Buffer& buffer = program.buffers[use.buffer];
        if (buffer.space != MemorySpace::kHbm || buffer.live_at_start ||
            own_uses[use.buffer] != all_uses[use.buffer])
          continue;
        if (buffers.insert(use.buffer).second) ++users_left_[use.buffer];
      }
    }
  }

  int64_t peak_bytes() const { return peak_bytes_; }

  // What running it would take, less what it would free.
  int64_t GrowthBy(int statement) const {
    int64_t bytes = 0;
    for (const BufferId id : buffers_[statement])
      bytes += program_->buffers[id].bytes * ((is_held_[id] ? 0 : 1) - (IsLastUse(id) ? 1 : 0));
    return bytes;
  }

  void Run(int statement) {
    int64_t freed_bytes = 0;
    for (const BufferId id : buffers_[statement]) {
      if (!is_held_[id]) bytes_ += program_->buffers[id].bytes;
      if (IsLastUse(id)) freed_bytes += program_->buffers[id].bytes;
      is_held_[id] = true;
      --users_left_[id];
    }
    peak_bytes_ = std::max(peak_bytes_, bytes_);
    bytes_ -= freed_bytes;
  }

 private:
  bool IsLastUse(BufferId id) const {
    return users_left_[id] == 1 && !program_->buffers[id].live_at_end;
  }

  const Program* program_;
  std::vector<std::set<BufferId>> buffers_;
  std::vector<int> users_left_;
  std::vector<bool> is_held_;
  int64_t bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

std::vector<int> GreedyOrder(const Dependences& dependences, Holdings holdings) {
  return dependences.Ordered([&](const std::vector<int>& ready) {
    const auto best = std::min_element(ready.begin(), ready.end(), [&](int a, int b) {
      return std::pair(holdings.GrowthBy(a), a) < std::pair(holdings.GrowthBy(b), b);
    });
    holdings.Run(*best);
    return best - ready.begin();
  });
}

// Of what a statement needs, the longest chain goes first, so that short ones are not held through
// it.
std::vector<int> DepthFirstOrder(const Dependences& dependences) {
  std::vector<int> depths(dependences.size());
  for (int i = 0; i < dependences.size(); ++i) {
    for (const int earlier : dependences.Before(i))
      depths[i] = std::max(depths[i], depths[earlier] + 1);
  }
  std::vector<int> order;
  std::vector<bool> is_seen(dependences.size());
  // A statement, and whether all before it are in the order.
  std::vector<std::pair<int, bool>> pending;
  for (int i = dependences.size(); i-- > 0;) {
    if (dependences.After(i).empty()) pending.emplace_back(i, false);
  }
  while (!pending.empty()) {
    const auto [statement, is_ready] = pending.back();
    pending.pop_back();
    if (is_ready) order.push_back(statement);
    if (is_seen[statement]) continue;
    is_seen[statement] = true;
    pending.emplace_back(statement, true);
    std::vector<int> needs = dependences.Before(statement);
    std::sort(needs.begin(), needs.end(),
              [&](int a, int b) { return std::pair(depths[a], b) < std::pair(depths[b], a); });
    for (const int earlier : needs) pending.emplace_back(earlier, false);
  }
  return order;
}

}  // namespace

std::vector<int> UseCountsOf(const Block& block, const Program& program) {
  std::vector<int> counts(program.buffers.size());
  for (const Statement& statement : block) {
    for (const BufferUse& use : BufferUsesOf(statement)) ++counts[use.buffer];
  }
  return counts;
}

Block WithLeastMemory(Block block, const Program& program, const std::vector<int>& all_uses) {
  const Dependences dependences(block);
  const Holdings start(block, program, all_uses);
  std::vector<int> own(block.size());
  std::iota(own.begin(), own.end(), 0);
  const auto peak_of = [&](const std::vector<int>& order) {
    Holdings holdings = start;
    for (const int statement : order) holdings.Run(statement);
    return holdings.peak_bytes();
  };
  const std::vector<int> best =
      std::min({own, GreedyOrder(dependences, start), DepthFirstOrder(dependences)},
               [&](const auto& a, const auto& b) { return peak_of(a) < peak_of(b); });
  Block ordered;
  for (const int statement : best) ordered.push_back(std::move(block[statement]));
  return ordered;
}

}  // namespace tpuvp::compiler::order
