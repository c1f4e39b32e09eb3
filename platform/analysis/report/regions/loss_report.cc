#include "platform/analysis/report/regions/loss_report.h"

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>
#include <map>

#include "platform/analysis/report/regions/region_times.h"
#include "platform/analysis/report/share.h"

namespace tpuvp {
namespace {

enum LossCause {
  kCollectives,
  kSerialWait,
  kPadding,
  kRereads,
  kSpill,
  kOutside,
  kScalarCode,
  kLossCauses
};

struct Loss {
  std::string_view cause;
  std::string_view text;
  double cycles = 0;
  // The region that loses most to it.
  uint64_t region = 0;
  double region_cycles = 0;
};

using Losses = std::array<Loss, kLossCauses>;

constexpr Losses kNoLosses = {{{"exposed_collectives", "exposed collectives"},
                               {"serial_wait", "serial waits"},
                               {"padding", "padding in the MXUs"},
                               {"rereads", "moving bytes more than once"},
                               {"spill", "intermediates that spill to HBM"},
                               {"outside", "the launch, the exit and waits for the host"},
                               {"scalar_code", "instructions of the scalar core"}}};

// A region needs as long as its busiest resource does. Each loss is what its own time falls by when
// one more cause is taken away, so no time is counted twice.
void AddLossesOf(RegionTimes region, Losses& losses) {
  double cycles = region.own_cycles;
  const auto shrink_to = [&](double fewer_cycles, LossCause cause) {
    const double lost = std::max(cycles - fewer_cycles, 0.0);
    cycles -= lost;
    Loss& loss = losses[cause];
    loss.cycles += lost;
    if (lost <= loss.region_cycles) return;
    loss.region = region.declared.id;
    loss.region_cycles = lost;
  };
  const auto keep = [&](std::string_view resource, double part, double whole, LossCause cause) {
    for (Demand& demand : region.demands) {
      if (demand.resource == resource && whole > 0) demand.busy_cycles *= part / whole;
    }
    shrink_to(region.Busiest().busy_cycles, cause);
  };
  if (IsCollectiveKind(region.declared.kind)) return shrink_to(0, kCollectives);
  shrink_to(region.Busiest().busy_cycles, kSerialWait);
  keep("mxu", region.counters.work.mxu_macs, region.counters.work.padded_macs, kPadding);
  const double needed_bytes = region.needed_bytes.value_or(region.hbm_bytes);
  keep("hbm", needed_bytes, region.hbm_bytes, kRereads);
  keep("hbm", needed_bytes - region.spilled_bytes, needed_bytes, kSpill);
}

// The run cannot be shorter than its scalar code. So what it would still take beyond the units'
// work is no wait, and no part of the launch.
void SeparateScalarCode(const Outcome& outcome, Losses& losses) {
  Loss& waits = losses[kSerialWait];
  Loss& outside = losses[kOutside];
  const double working_cycles = outcome.cycles - waits.cycles - outside.cycles;
  const double beyond = std::max(ScalarBusyCycles(outcome) - working_cycles, 0.0);
  const double of_waits = std::min(beyond, waits.cycles);
  const double of_outside = std::min(beyond - of_waits, outside.cycles);

  Loss& code = losses[kScalarCode];
  code.cycles = of_waits + of_outside;
  if (of_waits > 0) code.region = waits.region;
  code.region_cycles = waits.region_cycles * Share(of_waits, waits.cycles);
  waits.region_cycles -= code.region_cycles;
  waits.cycles -= of_waits;
  outside.cycles -= of_outside;
}

}  // namespace

void AddLosses(const RunRecord& run, boost::json::object& report) {
  Losses losses = kNoLosses;
  double own_cycles = 0;
  std::map<std::string_view, double> busy_cycles;
  for (const RegionTimes& region : TimesOfRegions(run)) {
    AddLossesOf(region, losses);
    own_cycles += region.own_cycles;
    if (IsCollectiveKind(region.declared.kind)) continue;
    for (const Demand& demand : region.demands) busy_cycles[demand.resource] += demand.busy_cycles;
  }
  // A region's wait is no loss while the run's busiest resource works ahead for another.
  Loss& waits = losses[kSerialWait];
  for (const auto& [resource, cycles] : busy_cycles) {
    waits.cycles = std::min(waits.cycles, own_cycles - losses[kCollectives].cycles - cycles);
  }
  waits.cycles = std::max(waits.cycles, 0.0);
  waits.region_cycles = std::min(waits.region_cycles, waits.cycles);
  // A program without commands has only its scalar code, which is no loss.
  if (own_cycles > 0) losses[kOutside].cycles = run.outcome.cycles - own_cycles;
  SeparateScalarCode(run.outcome, losses);
  std::stable_sort(losses.begin(), losses.end(),
                   [](const Loss& a, const Loss& b) { return a.cycles > b.cycles; });
  boost::json::array list;
  for (const Loss& loss : losses) {
    if (loss.cycles < 1) break;
    boost::json::object item = {
        {"cause", loss.cause}, {"text", loss.text}, {"time_us", run.Microseconds(loss.cycles)}};
    if (loss.region != 0) {
      item["region"] = loss.region;
      item["region_time_us"] = run.Microseconds(loss.region_cycles);
    }
    list.push_back(std::move(item));
  }
  report["losses"] = std::move(list);
}

}  // namespace tpuvp
