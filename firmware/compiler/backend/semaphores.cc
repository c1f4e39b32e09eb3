#include "firmware/compiler/backend/semaphores.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "firmware/compiler/backend/access_history.h"
#include "firmware/compiler/backend/channels.h"
#include "firmware/compiler/backend/pipeline_order.h"
#include "firmware/compiler/ir/tile/dma_queues.h"

namespace tpuvp::compiler {
namespace {

// A block's top is time 1, and stands for all that went before. Its statements follow.
constexpr int kTopTime = 1;

// For each unit of this core and of the other, a time up to which its commands have ended.
class Clock {
 public:
  int& At(Unit unit, Side side) { return times_[side][unit]; }

  // Both cores run the same program, so the other core's clock is this one's mirror image.
  void Merge(const Clock& news, Side source = kOwnCore) {
    for (const Side side : {kOwnCore, kOtherCore}) {
      for (Unit unit = 0; unit < kQueueIdLimit; ++unit) {
        At(unit, side) = std::max(At(unit, side), news.times_[side != source][unit]);
      }
    }
  }

 private:
  std::array<std::array<int, kQueueIdLimit>, 2> times_{};
};

// A unit's commands up to some time must have ended.
struct Need {
  int time;
  Unit producer;
  Side side;
};

bool StartsAfterAll(const Statement& statement) {
  if (const auto* kernel = std::get_if<Kernel>(&statement.what)) return kernel->after_all;
  const std::vector<const Block*> blocks = BlocksOf(statement);
  return std::any_of(blocks.begin(), blocks.end(), [](const Block* block) {
    return std::any_of(block->begin(), block->end(), StartsAfterAll);
  });
}

// Builds one block anew, statement by statement, with its pairs.
class BlockOrder {
 public:
  // `earlier` is what earlier iterations of a loop may have done.
  BlockOrder(Channels& channels, int depth, bool two_cores,
             const std::vector<MemoryAccess>& earlier)
      : channels_(channels), depth_(depth), two_cores_(two_cores), moments_(1) {
    Record(earlier);
  }

  // Holds the core, and so every later command, until its earlier ones have ended.
  void WaitForAll() {
    std::vector<Need> needs;
    for (const auto& [unit, time] : last_time_) needs.push_back({time, unit, kOwnCore});
    Meet(kScalarQueue, std::move(needs));
  }

  // Likewise for both cores' kernels. Prefetches and collectives go on.
  void WaitForKernels() {
    std::vector<Need> needs;
    for (const auto& [unit, time] : last_time_) {
      if (unit == DmaQueue(kWeightQueue) ||
          (IsDmaQueue(unit) && unit >= DmaQueue(kFirstCollectiveQueue)))
        continue;
      needs.push_back({time, unit, kOwnCore});
      if (two_cores_) needs.push_back({time, unit, kOtherCore});
    }
    Meet(kScalarQueue, std::move(needs));
  }

  void Add(Statement statement, const std::vector<MemoryAccess>& accesses) {
    std::map<Unit, std::vector<Need>> needs;
    for (const MemoryAccess& access : accesses) {
      const bool shared = access.space == MemorySpace::kHbm || access.space == MemorySpace::kCmem;
      for (const auto& [unit, time] : history_.ConflictsWith(access)) {
        needs[access.unit].push_back({time, unit, kOwnCore});
        if (shared && two_cores_) needs[access.unit].push_back({time, unit, kOtherCore});
      }
    }
    for (auto& [unit, list] : needs) Meet(unit, std::move(list));
    Moment& moment = moments_.emplace_back();
    moment.statements = std::exchange(waits_, {});
    moment.statements.push_back(std::move(statement));
    Record(accesses);
  }

  Block Finish() {
    Block block;
    for (Moment& moment : moments_) Append(std::move(moment.statements), block);
    Append(std::move(waits_), block);
    return block;
  }

 private:
  struct Moment {
    // Waits, a statement, and the signals that follow it.
    Block statements;
    // What a signal at this place tells, for each unit of the statement.
    std::map<Unit, Clock> news;
  };

  void Record(const std::vector<MemoryAccess>& accesses) {
    const int time = static_cast<int>(moments_.size()) - 1 + kTopTime;
    for (const MemoryAccess& access : accesses) {
      // The core's own loads have ended before it issues anything else.
      if (access.unit == kScalarQueue) continue;
      history_.Record(access, time);
      if (std::exchange(last_time_[access.unit], time) == time) continue;
      Clock& news = moments_.back().news[access.unit] = KnownTo(access.unit);
      news.At(access.unit, kOwnCore) = time;
    }
  }

  Clock& KnownTo(Unit unit) {
    Clock& known = known_[unit];
    known.Merge(known_[kScalarQueue]);
    return known;
  }

  // The latest need goes first, since its signal may tell of the others.
  void Meet(Unit consumer, std::vector<Need> needs) {
    std::stable_sort(needs.begin(), needs.end(),
                     [](const Need& a, const Need& b) { return a.time > b.time; });
    Clock& known = KnownTo(consumer);
    for (const auto& [time, producer, side] : needs) {
      if (known.At(producer, side) >= time) continue;
      if (producer == consumer && side == kOwnCore && channels_.KeepsOrder(consumer)) continue;
      const Channel channel{producer, consumer, side, depth_};
      Moment& moment = moments_[time - kTopTime];
      Append(channels_.Signals(channel), moment.statements);
      Append(channels_.Waits(channel), waits_);
      known.Merge(moment.news.at(producer), side);
    }
  }

  Channels& channels_;
  int depth_;
  bool two_cores_;
  std::vector<Moment> moments_;
  // For the next statement.
  Block waits_;
  AccessHistory history_;
  std::map<Unit, int> last_time_;
  std::map<Unit, Clock> known_;
};

class SemaphorePass {
 public:
  SemaphorePass(Program& program, int mxu_count)
      : program_(program), channels_(mxu_count, program.reserved_semaphores) {}

  int Run(bool two_cores) {
    BlockOrder order = Order(std::move(program_.body), {0, two_cores}, {});
    order.WaitForAll();
    program_.body = order.Finish();
    return channels_.semaphore_count();
  }

 private:
  struct Scope {
    int depth;
    // Inside a kernel or a shared loop, the cores never conflict.
    bool two_cores;
  };

  BlockOrder Order(Block block, Scope scope, const std::vector<MemoryAccess>& earlier) {
    BlockOrder order(channels_, scope.depth, scope.two_cores, earlier);
    for (Statement& statement : block) {
      const std::vector<MemoryAccess> accesses = AccessesOf(statement, program_);
      if (StartsAfterAll(statement)) order.WaitForKernels();
      for (Statement& setup : OrderInside(statement, scope, accesses))
        order.Add(std::move(setup), {});
      order.Add(std::move(statement), accesses);
    }
    return order;
  }

  // Returns what must run before the statement.
  Block OrderInside(Statement& statement, Scope scope, const std::vector<MemoryAccess>& accesses) {
    if (std::holds_alternative<Exchange>(statement.what)) return {};
    ++scope.depth;
    const auto* loop = std::get_if<While>(&statement.what);
    if (std::holds_alternative<Kernel>(statement.what) ||
        (loop != nullptr && loop->sharing_cores > 1))
      scope.two_cores = false;
    auto* counted = std::get_if<For>(&statement.what);
    if (counted != nullptr && counted->kind == For::Kind::kPipelined) {
      Block stages;
      for (Statement& stage : counted->body) {
        Append(OrderInside(stage, scope, AccessesOf(stage, program_)), stages);
        stages.push_back(std::move(stage));
      }
      counted->body = std::move(stages);
      return OrderStages(*counted, scope.depth, program_, channels_);
    }
    const bool carries = counted != nullptr ? counted->kind == For::Kind::kSerial : loop != nullptr;
    const std::vector<MemoryAccess> nothing;
    for (Block* block : BlocksOf(statement)) {
      *block = Order(std::move(*block), scope, carries ? accesses : nothing).Finish();
    }
    return {};
  }

  Program& program_;
  Channels channels_;
};

}  // namespace

int InsertSemaphores(Program& program, int cores, int mxu_count) {
  return SemaphorePass(program, mxu_count).Run(cores > 1);
}

}  // namespace tpuvp::compiler
