#include "platform/studies/calibrate/calibration.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iterator>
#include <map>

#include "models/arch/chip/key.h"
#include "models/arch/numerics/element_type.h"
#include "models/arch/timing/matmul_timing.h"
#include "platform/studies/calibrate/minimise.h"
#include "support/input_error.h"
#include "support/output_file.h"
#include "support/spelling.h"
#include "support/table_file.h"

namespace tpuvp {
namespace {

constexpr double kDefaultRangeFactor = 4;

double RooflineMicroseconds(const FinishedRun& run, const ChipConfig& chip) {
  double bytes = 0;
  for (const char* role : {"arguments", "results"}) {
    for (const boost::json::value& tensor : run.report.at(role).as_array()) {
      double tensor_bytes = BytesOf(ElementTypeNamed(tensor.at("type").as_string()).value());
      for (const boost::json::value& size : tensor.at("shape").as_array())
        tensor_bytes *= size.to_number<double>();
      bytes += tensor_bytes;
    }
  }
  const double macs_per_cycle = PeakMacsPerCycle(
      chip.mxu, chip.mxu.Has(ArrayFormat::kBf16) ? ArrayFormat::kBf16 : ArrayFormat::kInt8);
  const double macs_per_us =
      macs_per_cycle * chip.core.count * chip.mxu.count * chip.core.clock_mhz;
  return std::max(run.NumberAt("/mxu_macs") / macs_per_us,
                  bytes / (1e3 * chip.hbm.bandwidth_gb_s)) /
         run.NumberAt("/topology/chips");
}

std::vector<Comparison> Compare(const ResolvedChip& chip,
                                const std::vector<Measurement>& measurements,
                                const Runner& runner) {
  const std::string chip_file = runner.work_folder() / "tried.toml";
  WriteOutputFile(chip_file, ChipFileText(chip));
  std::vector<RunWords> runs;
  for (const Measurement& measurement : measurements) {
    runs.push_back(measurement.words);
    runs.back().insert(runs.back().end(), {"--chip", chip_file, "--timing-only"});
  }
  std::vector<Comparison> comparisons(runs.size());
  runner.RunAll(runs, [&](size_t index, const FinishedRun& run) {
    const Measurement& measurement = measurements[index];
    if (run.status != 0)
      throw InputError(measurement.table, measurement.line,
                       "this row's run failed:\n" + run.errors);
    comparisons[index] = {run.NumberAt("/time_us"), RooflineMicroseconds(run, chip.config)};
  });
  return comparisons;
}

// By table, and there first for the rows that are fitted: each row's value of `error`.
template <typename Error>
std::map<std::pair<std::string, bool>, std::vector<double>> ByTable(
    const std::vector<Measurement>& measurements, Error error) {
  std::map<std::pair<std::string, bool>, std::vector<double>> errors;
  for (size_t i = 0; i < measurements.size(); ++i)
    errors[{measurements[i].table, measurements[i].is_held_back}].push_back(error(i));
  return errors;
}

double Cost(const std::vector<Measurement>& measurements,
            const std::vector<Comparison>& comparisons) {
  const auto log_error = [&](size_t i) {
    return std::abs(std::log(comparisons[i].simulated_us / measurements[i].latency_us));
  };
  double cost = 0;
  for (const auto& [table, errors] : ByTable(measurements, log_error)) {
    for (const double error : errors) cost += error / errors.size();
  }
  return cost;
}

std::vector<Setting> SettingsAt(const std::vector<FittedKey>& keys,
                                const std::vector<double>& point) {
  std::vector<Setting> settings;
  for (size_t i = 0; i < keys.size(); ++i) {
    settings.push_back(
        {keys[i].key,
         keys[i].whole ? fmt::format("{:.0f}", point[i]) : fmt::format("{:.4g}", point[i]),
         "--fit"});
  }
  return settings;
}

ResolvedChip With(ResolvedChip chip, const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) {
    Apply(setting, chip.config);
    chip.provenance[setting.key] = "fitted by tpuvp calibrate";
  }
  return chip;
}

// Between the two nearest ranks.
double Percentile(std::vector<double> values, double fraction) {
  std::sort(values.begin(), values.end());
  const double rank = fraction * (values.size() - 1);
  const size_t below = rank;
  return values[below] +
         (rank - below) * (values[std::min(below + 1, values.size() - 1)] - values[below]);
}

double ErrorPercent(double estimate_us, const Measurement& measurement) {
  return 100 * (estimate_us / measurement.latency_us - 1);
}

}  // namespace

FittedKey ParseFittedKey(const std::string& text, const ChipConfig& chip) {
  FittedKey fitted{LowerCase(text.substr(0, text.find('=')))};
  ChipConfig copy = chip;
  std::vector<std::string_view> names;
  for (const Key& key : KeysOf(copy)) {
    const auto take = [&](const auto* number) {
      if (number == nullptr) return;
      names.push_back(key.name);
      if (key.name == fitted.key)
        fitted = {fitted.key, 1.0 * *number->field, 1.0 * number->min, 1.0 * number->max,
                  std::holds_alternative<Key::Integer>(key.value)};
    };
    take(std::get_if<Key::Integer>(&key.value));
    take(std::get_if<Key::Real>(&key.value));
  }
  if (std::count(names.begin(), names.end(), fitted.key) == 0) {
    throw InputError("--fit", fmt::format("'{}' is not a numeric key of a chip{}", fitted.key,
                                          DidYouMean(fitted.key, names)));
  }
  double low = std::max(fitted.low, fitted.start / kDefaultRangeFactor);
  double high = std::min(fitted.high, fitted.start * kDefaultRangeFactor);
  const std::string range = text.substr(fitted.key.size());
  int length = 0;
  if (!range.empty()) std::sscanf(range.c_str(), "=%lf:%lf%n", &low, &high, &length);
  if (length != static_cast<int>(range.size()) ||
      !(fitted.low <= low && low < high && high <= fitted.high)) {
    throw InputError("--fit", fmt::format("give {}=LOW:HIGH with a range between {} and {}",
                                          fitted.key, fitted.low, fitted.high));
  }
  fitted.low = low;
  fitted.high = high;
  return fitted;
}

Calibration Calibrate(const ResolvedChip& chip, const std::vector<Measurement>& measurements,
                      const std::vector<FittedKey>& keys, int tries, const Runner& runner) {
  const std::vector<Comparison> before = Compare(chip, measurements, runner);
  if (keys.empty()) return {chip, {}, before, before};
  std::vector<Measurement> fitted;
  std::copy_if(measurements.begin(), measurements.end(), std::back_inserter(fitted),
               [](const Measurement& measurement) { return !measurement.is_held_back; });
  std::vector<SearchRange> ranges;
  for (const FittedKey& key : keys) ranges.push_back({key.start, key.low, key.high});
  // Rounded values repeat as the search closes in.
  std::map<std::string, double> costs;
  const std::vector<double> best = Minimise(ranges, tries, [&](const std::vector<double>& point) {
    const ResolvedChip candidate = With(chip, SettingsAt(keys, point));
    const auto [entry, is_new] = costs.try_emplace(ChipFileText(candidate));
    if (is_new) entry->second = Cost(fitted, Compare(candidate, fitted, runner));
    return entry->second;
  });
  const std::vector<Setting> settings = SettingsAt(keys, best);
  const ResolvedChip best_chip = With(chip, settings);
  return {best_chip, settings, before, Compare(best_chip, measurements, runner)};
}

std::string ErrorsCsv(const std::vector<Measurement>& measurements,
                      const Calibration& calibration) {
  std::string text = CsvLine({"table", "line", "row", "measured_us", "simulated_us",
                              "error_percent", "error_before_percent", "roofline_us", "held_back"});
  for (size_t i = 0; i < measurements.size(); ++i) {
    const Measurement& row = measurements[i];
    const Comparison& after = calibration.after[i];
    text += CsvLine({row.table, std::to_string(row.line), row.label,
                     fmt::format("{}", row.latency_us), fmt::format("{:.6g}", after.simulated_us),
                     fmt::format("{:.2f}", ErrorPercent(after.simulated_us, row)),
                     fmt::format("{:.2f}", ErrorPercent(calibration.before[i].simulated_us, row)),
                     fmt::format("{:.6g}", after.roofline_us), row.is_held_back ? "yes" : "no"});
  }
  return text;
}

std::string ErrorsSummary(const std::vector<Measurement>& measurements,
                          const Calibration& calibration) {
  const auto spreads = [&](const std::vector<Comparison>& comparisons,
                           double Comparison::*estimate) {
    return ByTable(measurements, [&](size_t i) {
      return std::abs(ErrorPercent(comparisons[i].*estimate, measurements[i]));
    });
  };
  const auto text_of = [](const std::vector<double>& errors) {
    return fmt::format("{:.1f} / {:.1f}", Percentile(errors, 0.5), Percentile(errors, 0.9));
  };
  const auto before = spreads(calibration.before, &Comparison::simulated_us);
  const auto roofline = spreads(calibration.after, &Comparison::roofline_us);
  constexpr std::string_view kRow = "{:>6}{:>15}{:>15}{:>15}  {}\n";
  std::string text = "Error in percent, median / 90th percentile\n" +
                     fmt::format(kRow, "rows", "before", "after", "roofline", "table");
  for (const auto& [rows, errors] : spreads(calibration.after, &Comparison::simulated_us)) {
    text +=
        fmt::format(kRow, errors.size(), text_of(before.at(rows)), text_of(errors),
                    text_of(roofline.at(rows)), rows.first + (rows.second ? ", held back" : ""));
  }
  for (const Setting& setting : calibration.fitted)
    text += fmt::format("{} = {}\n", setting.key, setting.value);
  return text;
}

}  // namespace tpuvp
