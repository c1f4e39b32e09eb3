#pragma once

#include <boost/json/array.hpp>

#include "models/arch/chip/chip_config.h"
#include "platform/studies/runner.h"

namespace tpuvp {

// A run that has finished.
struct AdvisedRun {
  RunWords words;  // That repeat it, without --timing-only.
  ChipConfig chip;
  int chip_count = 1;
  bool timing_only = false;
  bool compiled = false;
  uint64_t cycles = 0;
};

// Repeats the run with each resource doubled, and under the best schedule. Gives the report's
// `advice`, with the largest gain first.
boost::json::array MeasureAdvice(const AdvisedRun& run, const Runner& runner);

}  // namespace tpuvp
