#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "models/arch/chip/chip_loader.h"
#include "platform/studies/calibrate/measurements.h"
#include "platform/studies/runner.h"

namespace tpuvp {

// A numeric key, and the range in which to look for its value.
struct FittedKey {
  std::string key;
  double start = 0;
  double low = 0;
  double high = 0;
  bool whole = false;
};

// From "KEY" or "KEY=LOW:HIGH". The default range is from a quarter of the chip's value to four
// times it, as far as the key allows. Throws InputError.
FittedKey ParseFittedKey(const std::string& text, const ChipConfig& chip);

struct Comparison {
  double simulated_us = 0;
  // The yardstick: peak arithmetic or peak bandwidth over the arguments and results, whichever is
  // slower.
  double roofline_us = 0;
};

struct Calibration {
  ResolvedChip chip;
  std::vector<Setting> fitted;
  // By measurement.
  std::vector<Comparison> before;
  std::vector<Comparison> after;
};

// Looks for the values with the least mean log error, each table weighing the same. With no keys it
// only compares.
Calibration Calibrate(const ResolvedChip& chip, const std::vector<Measurement>& measurements,
                      const std::vector<FittedKey>& keys, int tries, const Runner& runner);

// errors.csv, and the median and 90th-percentile errors of each table for the terminal.
std::string ErrorsCsv(const std::vector<Measurement>& measurements, const Calibration& calibration);
std::string ErrorsSummary(const std::vector<Measurement>& measurements,
                          const Calibration& calibration);

}  // namespace tpuvp
