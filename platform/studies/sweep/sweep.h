#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "platform/studies/runner.h"

namespace tpuvp {

inline constexpr size_t kMaxSweepPoints = 1'000'000;

// One thing that varies. A point's run gets the word `option_prefix` + its value.
struct SweepAxis {
  std::string name;           // "mxu.rows"
  std::string option_prefix;  // "--set=mxu.rows="
  std::vector<std::string> values;
};

struct SweepPlan {
  RunWords shared_words;
  std::vector<SweepAxis> axes;
  // Points saved under another fingerprint are run again.
  std::string fingerprint;
};

struct SweepPoint {
  std::vector<std::string> values;  // By axis.
  std::string error;                // Empty if it ran to its end.
  uint64_t cycles = 0;
  double time_us = 0;
  double energy_uj = 0;
  double mean_power_w = 0;
  double mxu_utilisation = 0;
  double hbm_utilisation = 0;
  // No other point is at least as good in both time and energy, and better in one.
  bool on_front = false;
  std::vector<std::string> notices;  // Of its run.
};

// Runs the product of the axes, last axis fastest. Each finished point is added to the journal,
// where a later call finds it. `progress` gets the points done and their total. Throws InputError,
// also if every point is refused as bad input.
std::vector<SweepPoint> Sweep(const SweepPlan& plan, const Runner& runner,
                              const std::filesystem::path& journal,
                              const std::function<void(size_t, size_t)>& progress);

void MarkParetoFront(std::vector<SweepPoint>& points);

// Each notice with the number of points that have it.
std::map<std::string, size_t> NoticesOf(const std::vector<SweepPoint>& points);

std::string SweepCsv(const SweepPlan& plan, const std::vector<SweepPoint>& points);
// The data of the page, as page/assets/data.d.ts describes it.
std::string SweepJson(const SweepPlan& plan, const std::vector<SweepPoint>& points);

}  // namespace tpuvp
