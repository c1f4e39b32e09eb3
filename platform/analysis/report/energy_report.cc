#include "platform/analysis/report/energy_report.h"

#include <algorithm>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <numeric>

#include "models/arch/timing/mxu_design.h"
#include "platform/analysis/report/share.h"

namespace tpuvp {
namespace {

constexpr double kPicojoulesPerMicrojoule = 1e6;

uint64_t CarriedBytes(const Outcome& outcome) {
  uint64_t bytes = 0;
  for (const ChipOutcome& chip : outcome.chips) {
    for (const LinkOutcome& link : chip.links) bytes += link.bytes;
  }
  return bytes;
}

double MxuStaticWatts(const ChipConfig& chip) {
  const MxuCosts costs = DesignOf(chip.mxu).Costs(chip.mxu, chip.energy);
  return 1e-6 * costs.static_uw * chip.core.count * chip.mxu.count;
}

double WattsAChip(const RunRecord& run, double picojoules, Cycle cycles) {
  return Share(picojoules / kPicojoulesPerMicrojoule,
               run.Microseconds(cycles) * run.topology.chip_count());
}

}  // namespace

std::vector<double> PowerByWindowW(const RunRecord& run, double mean_w) {
  const Cycle cycles = run.outcome.cycles;
  const Cycle window_cycles = run.outcome.power.window_cycles();
  std::vector<uint64_t> metered_pj = run.outcome.power.window_picojoules();
  // What no command owns (static power, instructions, further hops) is spread over the whole run.
  const double steady_w =
      mean_w - WattsAChip(run, std::accumulate(metered_pj.begin(), metered_pj.end(), 0.0), cycles);
  metered_pj.resize((cycles + window_cycles - 1) / window_cycles);
  std::vector<double> watts;
  watts.reserve(metered_pj.size());
  for (const uint64_t picojoules : metered_pj) {
    watts.push_back(steady_w + WattsAChip(run, picojoules, window_cycles));
  }
  return watts;
}

void AddEnergy(const RunRecord& run, const Work& work, uint64_t instructions,
               boost::json::object& report) {
  const PowerMeter& meter = run.outcome.power;
  const EnergyPrices& prices = meter.prices();
  const double time_us = run.Microseconds(run.outcome.cycles);
  const int chips = run.topology.chip_count();

  Energy energy = prices.Of(work);
  energy[EnergyPart::kLinks] = prices.link_byte_pj * CarriedBytes(run.outcome);
  energy[EnergyPart::kScalar] += prices.instruction_pj * instructions;
  energy[EnergyPart::kStatic] = prices.static_w * chips * time_us * kPicojoulesPerMicrojoule;

  const double mean_w = WattsAChip(run, energy.total_picojoules(), run.outcome.cycles);
  double peak_w = mean_w;
  for (const double watts : PowerByWindowW(run, mean_w)) peak_w = std::max(peak_w, watts);

  boost::json::object by_unit;
  for (size_t part = 0; part < energy.picojoules.size(); ++part) {
    by_unit[kEnergyPartNames[part]] = energy.picojoules[part] / kPicojoulesPerMicrojoule;
  }
  report["energy_uj"] = energy.total_picojoules() / kPicojoulesPerMicrojoule;
  report["energy"] = {{"by_unit_uj", std::move(by_unit)},
                      {"mxu_static_uj", MxuStaticWatts(run.chip) * chips * time_us},
                      {"mean_power_w", mean_w},
                      {"peak_power_w", peak_w},
                      {"peak_window_us", run.Microseconds(meter.window_cycles())}};
}

}  // namespace tpuvp
