#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/studies/fleet/optical_switches.h"

namespace tpuvp::fleet {

inline constexpr double kSecondsInADay = 86400;

inline int VolumeOf(const Coordinates& shape) { return shape[0] * shape[1] * shape[2]; }
inline std::string TextOf(const Coordinates& shape) {
  return FormatShape({shape.begin(), shape.end()});
}

// Shapes are in chips.
struct PodPlan {
  Coordinates shape = {16, 16, 16};
  Coordinates host = {2, 2, 1};
  bool optical_switches = true;

  int hosts() const { return VolumeOf(shape) / VolumeOf(host); }
  int cubes() const { return IsWholeCubes(shape) ? VolumeOf(shape) / VolumeOf(kCube) : 0; }
  // Without switches, one cable does the work of two.
  int cables_of_a_cube() const { return optical_switches ? kFibresOfACube : kFibresOfACube / 2; }
  int switches() const { return optical_switches ? kSwitches : 0; }
  bool Switches(const Coordinates& slice) const { return optical_switches && IsWholeCubes(slice); }
};

// Of one part. Both its life and its repair take exponentially distributed times.
struct FailureRate {
  double per_day = 0;
  double repair_days = 0;
};

// A kind of job.
struct JobPlan {
  std::string name;
  Coordinates slice = {};
  bool twisted = false;
  int64_t count = 0;  // At the start.
  double arrivals_per_day = 0;
  std::optional<int64_t> steps;
  std::optional<double> checkpoint_interval_s;
  double checkpoint_s = 0;
  double start_s = 0;
  // From the run of its program.
  double step_s = 0;
  double ideal_step_s = 0;
};

// One case of a fleet file (docs/studies/fleet.md).
struct FleetPlan {
  double days = 0;
  uint64_t seed = 0;
  bool backfill = true;
  PodPlan pod;
  FailureRate host_failures;
  FailureRate cable_failures;
  FailureRate switch_failures;
  // What a step takes longer while a switch is down, as a share of its time.
  double switch_slowdown = 0;
  std::vector<JobPlan> jobs;
};

}  // namespace tpuvp::fleet
