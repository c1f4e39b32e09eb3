#include "firmware/compiler/passes/order/overlap/overlap.h"

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <utility>

#include "firmware/compiler/passes/order/dependences.h"
#include "firmware/compiler/passes/order/overlap/estimates.h"
#include "firmware/compiler/passes/order/overlap/flights.h"

namespace tpuvp::compiler::order {
namespace {

// A prefetch allows for a flight this much longer than its estimate.
constexpr double kPrefetchMargin = 1.25;

class OverlapScheduler {
 public:
  OverlapScheduler(Block& block, Program& program, const Machine& machine)
      : block_(block),
        program_(program),
        dependences_(block),
        cycles_(EstimateCycles(block, program, machine)),
        flights_(program, machine),
        due_(block.size()) {
    ChooseDueTimes(SendersFirst());
  }

  Block Schedule() {
    for (int i = 0; i < dependences_.size(); ++i) {
      if (!FlightOf(block_[i])) unissued_.insert(TaskOf(i));
      if (waits_for_.emplace_back(dependences_.Before(i).size()) == 0) MakeReady(i);
    }
    while (!ready_.empty() || !ready_flights_.empty() || !flights_.empty()) {
      LaunchWhatIsDue();
      if (ready_.empty()) {
        flights_.Await();
      } else {
        const int next = ready_.extract(ready_.begin()).value().second;
        unissued_.erase(TaskOf(next));
        flights_.Run(std::move(block_[next]), cycles_[next]);
        Release(next);
      }
      for (const int ended : flights_.TakeEnded()) Release(ended);
    }
    return flights_.Finish();
  }

 private:
  // When it is due, and its place in the block.
  using Task = std::pair<int64_t, int>;

  Task TaskOf(int statement) const { return {due_[statement], statement}; }

  bool IsPrefetch(const Exchange& exchange) const {
    return program_.buffers[exchange.writes.back()].bytes >
           program_.buffers[exchange.reads[0]].bytes;
  }

  // The block's own order, but with what each collective other than a prefetch needs brought
  // forward.
  std::vector<int> SendersFirst() const {
    std::vector<int> first_sender(block_.size(), INT_MAX);
    for (int i = dependences_.size(); i-- > 0;) {
      const Exchange* exchange = FlightOf(block_[i]);
      if (exchange != nullptr && !IsPrefetch(*exchange)) first_sender[i] = i;
      for (const int later : dependences_.After(i))
        first_sender[i] = std::min(first_sender[i], first_sender[later]);
    }
    return dependences_.Ordered([&](const std::vector<int>& ready) {
      const auto earlier = [&](int a, int b) {
        return std::pair(first_sender[a], a) < std::pair(first_sender[b], b);
      };
      return std::min_element(ready.begin(), ready.end(), earlier) - ready.begin();
    });
  }

  // A statement is due when it would end in that order, if collectives took no time. A prefetch is
  // due when it must start, and nothing is due later than what needs it.
  void ChooseDueTimes(const std::vector<int>& order) {
    std::vector<int64_t> starts(block_.size());
    int64_t time = 0;
    for (const int i : order) {
      starts[i] = time;
      due_[i] = time += cycles_[i] + 1;
    }
    std::map<QueueId, int64_t> next_prefetch;
    for (auto i = order.rbegin(); i != order.rend(); ++i) {
      int64_t needed = time;
      for (const int later : dependences_.After(*i)) {
        needed = std::min({needed, starts[later], due_[later]});
        due_[*i] = std::min(due_[*i], due_[later]);
      }
      const Exchange* exchange = FlightOf(block_[*i]);
      if (exchange == nullptr || !IsPrefetch(*exchange)) continue;
      int64_t& start = next_prefetch.try_emplace(exchange->gate, time).first->second;
      start = std::min(start, needed) - kPrefetchMargin * FlightCycles(*exchange);
      due_[*i] = start;
    }
  }

  void MakeReady(int statement) {
    (FlightOf(block_[statement]) ? ready_flights_ : ready_).insert(TaskOf(statement));
  }

  void Release(int statement) {
    for (const int later : dependences_.After(statement)) {
      if (--waits_for_[later] == 0) MakeReady(later);
    }
  }

  // Those that can start while the next statement runs. That may be filling in for an earlier one,
  // which says how far the work has really come.
  void LaunchWhatIsDue() {
    const int64_t cycles = ready_.empty() ? 0 : cycles_[ready_.begin()->second];
    const bool fills_in = ready_.empty() || *ready_.begin() != *unissued_.begin();
    const int64_t horizon =
        unissued_.empty() ? INT64_MAX : unissued_.begin()->first + (fills_in ? cycles : 0);
    for (auto task = ready_flights_.begin(); task != ready_flights_.end();) {
      const auto [due, statement] = *task;
      const Exchange& exchange = *FlightOf(block_[statement]);
      const bool is_idle = ready_.empty() && flights_.empty();
      if ((due <= horizon || !IsPrefetch(exchange) || is_idle) &&
          flights_.CanLaunch(exchange, cycles)) {
        flights_.Launch(statement, std::move(block_[statement]));
        task = ready_flights_.erase(task);
      } else {
        ++task;
      }
    }
  }

  Block& block_;
  const Program& program_;
  const Dependences dependences_;
  const std::vector<int64_t> cycles_;
  Flights flights_;
  std::vector<int64_t> due_;
  std::vector<size_t> waits_for_;
  // Flights are only in the last.
  std::set<Task> unissued_;
  std::set<Task> ready_;
  std::set<Task> ready_flights_;
};

}  // namespace

Block Overlapped(Block block, Program& program, const Machine& machine) {
  if (std::none_of(block.begin(), block.end(), FlightOf)) return block;
  return OverlapScheduler(block, program, machine).Schedule();
}

}  // namespace tpuvp::compiler::order
