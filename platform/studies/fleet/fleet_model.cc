#include "platform/studies/fleet/fleet_model.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <queue>
#include <random>
#include <systemc>
#include <tuple>

namespace tpuvp::fleet {
namespace {

// At 1 ps, the kernel's 64 bits would end after 213 days. No chip shares this kernel, so its unit
// of time can stand for a tick, whatever the resolution.
Tick Now() { return sc_core::sc_time_stamp().value(); }
sc_core::sc_time Delay(Tick ticks) { return sc_core::sc_time::from_value(ticks); }

// Each source of events has its own, so cases with one seed meet the same failures and arrivals.
class RandomStream {
 public:
  RandomStream(uint64_t seed, uint64_t stream) {
    std::seed_seq sequence = {seed, seed >> 32, stream};
    engine_.seed(sequence);
  }

  // The standard fixes the engine's output, but not that of its distributions.
  double Uniform() { return (engine_() >> 11) * 0x1p-53; }
  Tick Exponential(double mean_days) {
    return std::max<Tick>(1, TicksOf(-std::log1p(-Uniform()) * mean_days * kSecondsInADay));
  }

 private:
  std::mt19937_64 engine_;
};

// A pod, with a process for each kind of part that fails and each kind of job that arrives. They
// leave news for the scheduler's process, which reads a moment's news in a fixed order.
class PodModel : public sc_core::sc_module {
 public:
  PodModel(const sc_core::sc_module_name& name, const FleetPlan& plan)
      : sc_module(name), scheduler_(plan), end_(TicksOf(plan.days * kSecondsInADay)) {
    const PodPlan& pod = plan.pod;
    AddFailures(Part::kHost, pod.hosts(), plan.host_failures, plan.seed);
    AddFailures(Part::kCable, pod.cubes() * pod.cables_of_a_cube(), plan.cable_failures, plan.seed);
    AddFailures(Part::kSwitch, pod.switches(), plan.switch_failures, plan.seed);
    for (size_t kind = 0; kind < plan.jobs.size(); ++kind) {
      arrivals_.insert(arrivals_.end(), plan.jobs[kind].count, kind);
      AddArrivals(kind, plan.jobs[kind].arrivals_per_day, plan.seed);
    }
    Spawn([this] { Schedule(); });
  }

  FleetOutcome Finish() { return scheduler_.Finish(end_); }

 private:
  static constexpr uint64_t kFirstStreamOfJobs = 16;

  // When a part next changes, its index, and whether it then breaks.
  using Change = std::tuple<Tick, int, bool>;
  using Changes = std::priority_queue<Change, std::vector<Change>, std::greater<>>;

  static void Spawn(const std::function<void()>& body) {
    sc_core::sc_spawn_options options;
    options.spawn_method();
    sc_core::sc_spawn(body, nullptr, &options);
  }

  // A process with no next trigger has ended.
  void RunAgainAt(Tick tick) const {
    if (tick < end_) sc_core::next_trigger(Delay(tick - Now()));
  }

  // Parts start in their steady state, so that a short study is not flattered by a new pod.
  void AddFailures(Part part, int count, const FailureRate& rate, uint64_t seed) {
    if (count == 0 || rate.per_day == 0) return;
    RandomStream random(seed, static_cast<uint64_t>(part));
    const double life_days = 1 / rate.per_day;
    const double repair_days = rate.repair_days;
    Changes changes;
    for (int index = 0; index < count; ++index) {
      const bool is_broken = random.Uniform() * (life_days + repair_days) < repair_days;
      changes.emplace(is_broken ? 0 : random.Exponential(life_days), index, /*breaks=*/true);
    }
    Spawn([this, part, random, changes, life_days, repair_days]() mutable {
      while (std::get<Tick>(changes.top()) == Now()) {
        const auto [now, index, breaks] = changes.top();
        changes.pop();
        changes.emplace(now + random.Exponential(breaks ? repair_days : life_days), index, !breaks);
        changed_parts_.emplace_back(part, index, breaks);
        news_.notify(sc_core::SC_ZERO_TIME);
      }
      RunAgainAt(std::get<Tick>(changes.top()));
    });
  }

  void AddArrivals(size_t kind, double per_day, uint64_t seed) {
    if (per_day == 0) return;
    Spawn([this, kind, per_day, random = RandomStream(seed, kFirstStreamOfJobs + kind)]() mutable {
      if (Now() > 0) {
        arrivals_.push_back(kind);
        news_.notify(sc_core::SC_ZERO_TIME);
      }
      RunAgainAt(Now() + random.Exponential(1 / per_day));
    });
  }

  // It is woken a delta cycle late, by when the other processes have had their turn.
  void Schedule() {
    if (!news_.triggered()) {
      news_.notify(sc_core::SC_ZERO_TIME);
      next_trigger(news_);
      return;
    }
    scheduler_.AdvanceTo(Now());
    std::sort(changed_parts_.begin(), changed_parts_.end());
    for (const auto& [part, index, broken] : changed_parts_)
      scheduler_.SetBroken(part, index, broken);
    changed_parts_.clear();
    std::sort(arrivals_.begin(), arrivals_.end());
    for (const size_t kind : arrivals_) scheduler_.Submit(kind);
    arrivals_.clear();
    const Tick next = scheduler_.Dispatch().value_or(end_);
    if (next < end_) {
      next_trigger(Delay(next - Now()), news_);
    } else {
      next_trigger(news_);
    }
  }

  Scheduler scheduler_;
  Tick end_;
  sc_core::sc_event news_;
  std::vector<std::tuple<Part, int, bool>> changed_parts_;
  std::vector<size_t> arrivals_;
};

}  // namespace

std::vector<FleetOutcome> SimulateFleets(const std::vector<FleetPlan>& plans) {
  std::deque<PodModel> pods;
  for (const FleetPlan& plan : plans) pods.emplace_back(sc_core::sc_gen_unique_name("pod"), plan);
  sc_core::sc_start();
  std::vector<FleetOutcome> outcomes;
  for (PodModel& pod : pods) outcomes.push_back(pod.Finish());
  return outcomes;
}

}  // namespace tpuvp::fleet
