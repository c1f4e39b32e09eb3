#include "platform/studies/fleet/fleet_model.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "models/arch/chip/chip_loader.h"

namespace tpuvp::fleet {
namespace {

using testing::ElementsAre;

int FarCube(const std::vector<FaceJoin>& joins, int cube, Direction direction) {
  for (const auto& [axis, from, to] : joins) {
    if (axis == AxisOf(direction) && cube == (IsForward(direction) ? from : to)) {
      return IsForward(direction) ? to : from;
    }
  }
  return -1;
}

// Follows every link of every chip, over copper or through its switch, as the pod has it wired.
void ExpectWiredAsTheTopology(const std::vector<FaceJoin>& joins, const std::vector<int>& cubes,
                              const Coordinates& shape, bool twisted) {
  const ChipConfig chip = LoadChip("v4", {twisted ? "ici.twisted=true" : "ici.twisted=false"});
  const Topology topology({shape.begin(), shape.end()}, chip.ici);
  const auto locate = [&](int number) {
    const auto [x, y, z] = topology.CoordinatesOf(number);
    return std::pair(cubes[(x / 4 * (shape[1] / 4) + y / 4) * (shape[2] / 4) + z / 4],
                     Coordinates{x % 4, y % 4, z % 4});
  };
  for (int number = 0; number < topology.chip_count(); ++number) {
    for (Direction direction = 0; direction < kDirections; ++direction) {
      std::pair<int, Coordinates> at = locate(number);
      const int axis = AxisOf(direction);
      const int moved = at.second[axis] + (IsForward(direction) ? 1 : -1);
      if (moved < 0 || moved == 4) at.first = FarCube(joins, at.first, direction);
      at.second[axis] = (moved + 4) % 4;
      ASSERT_EQ(at, locate(topology.Neighbour(number, direction).value()))
          << TextOf(shape) << ", chip " << number << ", " << DirectionName(direction);
    }
  }
}

TEST(OpticalSwitches, WireAnyCubesAsTheSimulatedTopology) {
  const std::vector<std::pair<Coordinates, bool>> slices = {
      {{4, 4, 4}, false}, {{4, 4, 8}, false},  {{4, 8, 12}, false}, {{16, 4, 8}, false},
      {{4, 4, 8}, true},  {{8, 4, 4}, true},   {{4, 8, 8}, true},   {{8, 4, 8}, true},
      {{8, 8, 16}, true}, {{16, 8, 16}, true}, {{12, 12, 24}, true}};
  std::vector<int> unused(140);
  std::iota(unused.begin(), unused.end(), 0);
  std::shuffle(unused.begin(), unused.end(), std::mt19937(1));
  for (const auto& [shape, twisted] : slices) {
    const std::vector<int> cubes(unused.end() - VolumeOf(shape) / 64, unused.end());
    unused.resize(unused.size() - cubes.size());
    const std::vector<FaceJoin> joins = JoinsOf(shape, twisted, cubes);
    EXPECT_EQ(joins.size(), kTorusAxes * cubes.size());
    ExpectWiredAsTheTopology(joins, cubes, shape, twisted);
  }
}

TEST(SliceAllocator, OnlySwitchesGetAroundBrokenCubes) {
  for (const bool optical : {false, true}) {
    SliceAllocator pod({{4, 4, 16}, {2, 2, 1}, optical});
    for (const int cube : {0, 2}) pod.AddFaults(pod.HostsOf(cube)[5], 1);
    const std::optional<Slice> slice = pod.Allocate({4, 4, 8}, optical, 0);
    ASSERT_EQ(slice.has_value(), optical);
    if (slice) ExpectWiredAsTheTopology(slice->joins, {1, 3}, {4, 4, 8}, true);
  }
}

TEST(SliceAllocator, PutsSmallSlicesInCubesThatAreNotWhole) {
  SliceAllocator pod({{4, 4, 8}, {2, 2, 1}, true});
  pod.AddFaults(pod.HostsOf(1)[0], 1);
  for (int job = 0; job < 7; ++job) ASSERT_TRUE(pod.Allocate({2, 2, 2}, false, job));
  EXPECT_TRUE(pod.Allocate({4, 4, 4}, false, 7));
  EXPECT_FALSE(pod.Allocate({2, 2, 2}, false, 8));
  EXPECT_EQ(pod.free_hosts(), 1);
}

JobPlan Job(const Coordinates& slice, int64_t count, std::optional<int64_t> steps) {
  JobPlan job;
  job.slice = slice;
  job.count = count;
  job.steps = steps;
  job.step_s = 1;
  return job;
}

// Drives a scheduler with no kernel, in whole seconds.
class Script {
 public:
  explicit Script(const FleetPlan& plan) : scheduler_(plan) {}

  Scheduler& At(int second) {
    const Tick tick = TicksOf(second);
    for (std::optional<Tick> next; (next = scheduler_.Dispatch()) && *next < tick;) {
      scheduler_.AdvanceTo(*next);
    }
    scheduler_.AdvanceTo(tick);
    return scheduler_;
  }
  FleetOutcome End(int second) { return At(second).Finish(TicksOf(second)); }

 private:
  Scheduler scheduler_;
};

FleetPlan OneCheckpointingJob() {
  FleetPlan plan;
  plan.pod.shape = {4, 4, 4};
  plan.jobs.push_back(Job({4, 4, 4}, 1, 250));
  plan.jobs[0].checkpoint_interval_s = 100;
  plan.jobs[0].checkpoint_s = 10;
  plan.jobs[0].start_s = 5;
  return plan;
}

// Starts until 5, saves 100 steps by 115, loses 35 at 150 and waits until 200. Then it starts until
// 205, and saves 100 by 315 and the last 50 by 375.
TEST(Scheduler, RestartsFromTheLastCheckpoint) {
  const FleetPlan plan = OneCheckpointingJob();
  Script script(plan);
  script.At(0).Submit(0);
  script.At(150).SetBroken(Part::kHost, 3, true);
  script.At(200).SetBroken(Part::kHost, 3, false);
  const FleetOutcome pod = script.End(400);
  const JobTally& job = pod.jobs[0];
  EXPECT_THAT((std::vector{job.starting_s, job.checkpointing_s, job.lost_s, job.saved_s,
                           job.waiting_s, job.turnaround_s}),
              ElementsAre(10, 30, 35, 250, 50, 375));
  EXPECT_THAT((std::vector{pod.allocated_s, pod.broken_s, pod.stranded_s, pod.idle_s}),
              ElementsAre(325 * 64, 50 * 4, 50 * 60, 25 * 64));
}

TEST(Scheduler, ACableTakesItsCubeAndAHalfWrittenCheckpoint) {
  const FleetPlan plan = OneCheckpointingJob();
  Script script(plan);
  script.At(0).Submit(0);
  script.At(109).SetBroken(Part::kCable, 95, true);
  const FleetOutcome pod = script.End(120);
  EXPECT_EQ(pod.jobs[0].lost_s, 100);
  EXPECT_EQ(pod.jobs[0].checkpointing_s, 4);
  EXPECT_EQ(pod.broken_s, 11 * 64);
}

// From 25 to 55 it takes 20 steps, not 30, so it saves at 125, and has 15 more by 140.
TEST(Scheduler, ABrokenSwitchOnlySlowsSteps) {
  FleetPlan plan = OneCheckpointingJob();
  plan.switch_slowdown = 0.5;
  Script script(plan);
  script.At(0).Submit(0);
  script.At(25).SetBroken(Part::kSwitch, 7, true);
  script.At(55).SetBroken(Part::kSwitch, 7, false);
  const JobTally job = script.End(140).jobs[0];
  EXPECT_THAT((std::vector{job.saved_s, job.rerouting_s, job.unsaved_s, job.lost_s}),
              ElementsAre(100, 10, 15, 0));
}

// Of two cubes, the first job has one until 100, and the second needs both for 100 more.
TEST(Scheduler, BackfillLetsASmallJobPassALargeOne) {
  for (const bool backfill : {true, false}) {
    FleetPlan plan;
    plan.backfill = backfill;
    plan.pod.shape = {4, 4, 8};
    plan.jobs = {Job({4, 4, 4}, 1, 100), Job({4, 4, 8}, 1, 100), Job({4, 4, 4}, 1, 10)};
    Script script(plan);
    Scheduler& at_the_start = script.At(0);
    for (const size_t kind : {0, 1, 2}) at_the_start.Submit(kind);
    EXPECT_EQ(script.End(300).jobs[2].turnaround_s, backfill ? 10 : 210);
  }
}

double SchedulingGoodput(const FleetPlan& plan, const FleetOutcome& outcome) {
  return outcome.allocated_s / (plan.days * kSecondsInADay * VolumeOf(plan.pod.shape));
}

// The mean share of 16 cubes that is in slices, when each cube is whole with that probability.
double BinomialShare(double whole, int cubes_of_a_slice) {
  double share = 0;
  double probability = std::pow(1 - whole, 16);
  for (int cubes = 0; cubes <= 16; ++cubes) {
    share += probability * (cubes - cubes % cubes_of_a_slice) / 16;
    probability *= (16.0 - cubes) / (cubes + 1) * whole / (1 - whole);
  }
  return share;
}

// The 3,000 days are also far more than the kernel could count in picoseconds.
TEST(FleetModel, SliceAvailabilityIsBinomial) {
  FleetPlan plan;
  plan.days = 3000;
  plan.pod.shape = {8, 8, 16};
  plan.host_failures = {0.01, 1};
  std::vector<FleetPlan> plans;
  for (const bool optical : {true, false}) {
    for (const Coordinates& slice : {Coordinates{4, 4, 4}, {4, 8, 8}, {8, 8, 12}}) {
      plan.pod.optical_switches = optical;
      plan.jobs = {Job(slice, 16, INT64_MAX)};
      plans.push_back(plan);
    }
  }
  plans.push_back(plans.front());
  plans.back().cable_failures = {0.001, 2};
  const std::vector<FleetOutcome> outcomes = SimulateFleets(plans);

  const double whole = std::pow(100.0 / 101, 16);
  const double expected[] = {whole,
                             BinomialShare(whole, 4),
                             BinomialShare(whole, 12),
                             whole,
                             std::pow(whole, 4),
                             0.75 * std::pow(whole, 12),
                             whole * std::pow(1000.0 / 1002, 96)};
  for (size_t i = 0; i < plans.size(); ++i) {
    EXPECT_NEAR(SchedulingGoodput(plans[i], outcomes[i]), expected[i], 0.015) << i;
  }
  EXPECT_EQ(outcomes[0].failures, outcomes[5].failures);
}

TEST(FleetModel, GoodputPeaksAtTheYoungDalyInterval) {
  constexpr double kMeanLifeS = kSecondsInADay / (16 * 0.25);
  constexpr double kSaveS = 120;
  constexpr double kStartS = 300;
  FleetPlan plan;
  plan.days = 5000;
  plan.pod.shape = {4, 4, 4};
  plan.host_failures = {0.25, 0};
  plan.jobs = {Job({4, 4, 4}, 1, std::nullopt)};
  plan.jobs[0].checkpoint_s = kSaveS;
  plan.jobs[0].start_s = kStartS;
  std::vector<FleetPlan> plans;
  for (const double factor : {0.4, 0.7, 1.0, 1.4, 2.5}) {
    plan.jobs[0].checkpoint_interval_s = factor * (std::sqrt(2 * kSaveS * kMeanLifeS) - kSaveS);
    plans.push_back(plan);
  }
  const std::vector<FleetOutcome> outcomes = SimulateFleets(plans);

  std::vector<double> goodputs;
  for (size_t i = 0; i < plans.size(); ++i) {
    const double work_s = *plans[i].jobs[0].checkpoint_interval_s;
    const double daly_s =
        kMeanLifeS * std::exp(kStartS / kMeanLifeS) * std::expm1((work_s + kSaveS) / kMeanLifeS);
    goodputs.push_back(outcomes[i].jobs[0].saved_s / (plan.days * kSecondsInADay));
    EXPECT_NEAR(goodputs.back(), work_s / daly_s, 0.003) << i;
  }
  EXPECT_EQ(std::max_element(goodputs.begin(), goodputs.end()) - goodputs.begin(), 2);
}

// One slice, Poisson arrivals and a fixed time of service S: the mean wait is S load / 2 (1 -
// load).
TEST(FleetModel, WaitsAreThoseOfAnMD1Queue) {
  FleetPlan plan;
  plan.days = 5000;
  plan.pod.shape = {4, 4, 4};
  plan.jobs = {Job({4, 4, 4}, 0, 3600)};
  plan.jobs[0].arrivals_per_day = 12;
  const FleetOutcome outcome = SimulateFleets({plan}).front();
  EXPECT_NEAR(SchedulingGoodput(plan, outcome), 0.5, 0.01);
  EXPECT_NEAR(outcome.jobs[0].waiting_s / outcome.jobs[0].arrived, 1800, 90);
}

}  // namespace
}  // namespace tpuvp::fleet
