#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// What a region asked of one resource. Cycles are the mean over those that the run worked with.
struct Demand {
  std::string_view resource;  // "mxu", "vector", "hbm" or "links"
  double busy_cycles = 0;
  // The same, but for HBM the cycles that its bytes would take at the peak rate.
  double used_cycles = 0;
  // At the peak rate, without padding and without bytes that it did not need.
  double least_cycles = 0;
};

// A region's counters, in terms of one chip's time.
struct RegionTimes {
  RegionDeclaration declared;
  RegionCounters counters;
  double own_cycles = 0;
  double active_cycles = 0;
  std::vector<Demand> demands;
  // Of all chips.
  uint64_t hbm_bytes = 0;
  std::optional<uint64_t> needed_bytes;
  uint64_t spilled_bytes = 0;

  const Demand& Busiest() const;
};

// For how long a chip's busier scalar core runs instructions: the mean over the chips.
double ScalarBusyCycles(const Outcome& outcome);

// The declared regions in their order, then the others. Region 0 is what lies outside them all.
std::vector<RegionTimes> TimesOfRegions(const RunRecord& run);

}  // namespace tpuvp
