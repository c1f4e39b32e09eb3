#include "platform/analysis/report/energy_report.h"

#include <algorithm>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "models/arch/timing/mxu_design.h"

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

}  // namespace

void AddEnergy(const RunRecord& run, const Work& work, uint64_t instructions,
               boost::json::object& report) {
  const PowerMeter& meter = run.outcome.power;
  const EnergyPrices& prices = meter.prices();
  const double time_us = run.Microseconds(run.outcome.cycles);
  const int chips = run.topology.chip_count();

  Energy energy = prices.Of(work);
  const double metered_pj = energy.total_picojoules();
  energy[EnergyPart::kLinks] = prices.link_byte_pj * CarriedBytes(run.outcome);
  energy[EnergyPart::kScalar] += prices.instruction_pj * instructions;
  energy[EnergyPart::kStatic] = prices.static_w * chips * time_us * kPicojoulesPerMicrojoule;

  const auto watts_a_chip = [&](double picojoules, double us) {
    return us > 0 ? picojoules / kPicojoulesPerMicrojoule / us / chips : 0;
  };
  // What no command owns (static power, instructions, further hops) is spread over the whole run.
  const double steady_w = watts_a_chip(energy.total_picojoules() - metered_pj, time_us);
  const double mean_w = watts_a_chip(energy.total_picojoules(), time_us);
  const double window_us = run.Microseconds(meter.window_cycles());
  double peak_w = mean_w;
  for (const uint64_t picojoules : meter.window_picojoules()) {
    peak_w = std::max(peak_w, steady_w + watts_a_chip(picojoules, window_us));
  }

  boost::json::object by_unit;
  for (size_t part = 0; part < energy.picojoules.size(); ++part) {
    by_unit[kEnergyPartNames[part]] = energy.picojoules[part] / kPicojoulesPerMicrojoule;
  }
  report["energy_uj"] = energy.total_picojoules() / kPicojoulesPerMicrojoule;
  report["energy"] = {{"by_unit_uj", std::move(by_unit)},
                      {"mxu_static_uj", MxuStaticWatts(run.chip) * chips * time_us},
                      {"mean_power_w", mean_w},
                      {"peak_power_w", peak_w},
                      {"peak_window_us", window_us}};
}

}  // namespace tpuvp
