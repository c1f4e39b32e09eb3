#include "platform/studies/advice/advice.h"

#include <fmt/core.h>

#include <algorithm>

namespace tpuvp {
namespace {

namespace json = boost::json;

struct Trial {
  std::string_view change;
  std::vector<std::string> settings;
  double cycles = 0;
  std::string error;
};

std::string Times(std::string_view key, double value, double factor = 2) {
  return fmt::format("{}={:.12g}", key, value * factor);
}

// Firmware that is not compiled again keeps to the MXUs that it knows, so these get quicker
// instead.
Trial MxuTrial(const MxuConfig& mxu, bool compiled) {
  if (compiled) return {"twice the MXUs", {Times("mxu.count", mxu.count)}};
  Trial trial = {"MXUs twice as fast",
                 {Times("mxu.weight_rows_per_cycle", mxu.weight_rows_per_cycle)}};
  for (size_t format = 0; format < kArrayFormats; ++format) {
    const std::string key = fmt::format("mxu.{}_rows_per_cycle", kArrayFormatNames[format]);
    trial.settings.push_back(Times(key, mxu.rows_per_cycle[format]));
  }
  return trial;
}

Trial VectorTrial(const VectorConfig& vector) {
  return {
      "twice the vector unit",
      {Times("vector.alu_slots", vector.alu_slots), Times("vector.load_slots", vector.load_slots),
       Times("vector.store_slots", vector.store_slots),
       Times("vector.strided_elements_per_cycle", vector.strided_elements_per_cycle),
       Times("vector.transcendental_cycles", vector.transcendental_cycles, 0.5),
       Times("vector.cross_lane_cycles", vector.cross_lane_cycles, 0.5),
       Times("vector.f16_widening_cycles", vector.f16_widening_cycles, 0.5),
       Times("vector.f16_rounding_cycles", vector.f16_rounding_cycles, 0.5)}};
}

std::vector<Trial> TrialsFor(const AdvisedRun& run) {
  const ChipConfig& chip = run.chip;
  std::vector<Trial> trials = {
      MxuTrial(chip.mxu, run.compiled),
      VectorTrial(chip.vector),
      {"twice the HBM bandwidth", {Times("hbm.bandwidth_gb_s", chip.hbm.bandwidth_gb_s)}},
      {"twice the VMEM", {Times("vmem.size_kib", chip.vmem.size_kib)}}};
  if (run.chip_count > 1) {
    trials.push_back({"twice the links' bandwidth",
                      {Times("ici.link_gb_s", chip.ici.link_gb_s),
                       Times("ici.buffer_bytes", chip.ici.buffer_bytes)}});
  }
  if (run.compiled && chip.compiler.schedule != "best") {
    trials.push_back({"the best schedule", {"compiler.schedule=best"}});
  }
  return trials;
}

// Its bounds on the report may fail, which is no matter.
bool HasFinished(const FinishedRun& run) {
  return run.report.is_object() &&
         (run.report.at("status") == "ok" || run.report.at("status") == "wrong");
}

// Without values if that changes no cycle, since it is much quicker.
RunWords QuickestWords(const AdvisedRun& run, const Runner& runner) {
  RunWords words = run.words;
  words.emplace_back("--timing-only");
  if (run.timing_only) return words;
  runner.RunAll({words}, [&](size_t, const FinishedRun& timed) {
    if (!HasFinished(timed) || timed.NumberAt("/cycles") != run.cycles)
      words.back() = "--no-checks";
  });
  return words;
}

}  // namespace

json::array MeasureAdvice(const AdvisedRun& run, const Runner& runner) {
  std::vector<Trial> trials = TrialsFor(run);
  std::vector<RunWords> runs(trials.size(), QuickestWords(run, runner));
  for (size_t i = 0; i < trials.size(); ++i) {
    for (const std::string& setting : trials[i].settings) runs[i].push_back("--set=" + setting);
  }
  runner.RunAll(runs, [&](size_t index, const FinishedRun& rerun) {
    if (HasFinished(rerun)) {
      trials[index].cycles = rerun.NumberAt("/cycles");
    } else {
      trials[index].error = rerun.Cause();
    }
  });
  std::stable_sort(trials.begin(), trials.end(), [](const Trial& a, const Trial& b) {
    return std::pair(!a.error.empty(), a.cycles) < std::pair(!b.error.empty(), b.cycles);
  });
  json::array advice;
  for (const Trial& trial : trials) {
    json::object item = {{"change", trial.change},
                         {"settings", json::array(trial.settings.begin(), trial.settings.end())}};
    if (trial.error.empty()) {
      item["time_us"] = trial.cycles / run.chip.core.clock_mhz;
      item["speedup"] = run.cycles / std::max(trial.cycles, 1.0);
    } else {
      item["error"] = trial.error;
    }
    advice.push_back(std::move(item));
  }
  return advice;
}

}  // namespace tpuvp
