#include "platform/analysis/report/regions/region_times.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/arch/timing/matmul_timing.h"
#include "platform/analysis/report/share.h"

namespace tpuvp {
namespace {

// A core or a chip that runs no command has no time to share out.
struct Workers {
  explicit Workers(const Outcome& outcome) {
    const auto works = [](const CoreOutcome& core) {
      return std::any_of(core.queues.begin(), core.queues.end(), [](const QueueCounters& queue) {
        return queue.queue != kScalarQueue && queue.commands > 0;
      });
    };
    for (const ChipOutcome& chip : outcome.chips) {
      const auto working = std::count_if(chip.cores.begin(), chip.cores.end(), works);
      cores += working;
      if (working == 0) continue;
      ++chips;
      links += chip.links.size();
    }
    // Commands were cut short, if there were any.
    if (chips == 0) chips = outcome.chips.size();
  }

  double chips = 0;
  double cores = 0;
  double links = 0;
};

// Of one MXU.
double UsefulArrayCycles(const Work& work, const MxuConfig& mxu) {
  double cycles = 0;
  for (size_t format = 0; format < work.products.size(); ++format) {
    cycles += Share(work.products[format], PeakMacsPerCycle(mxu, static_cast<ArrayFormat>(format)));
  }
  return cycles;
}

std::vector<Demand> DemandsOf(const RegionTimes& region, const ChipConfig& chip,
                              const Workers& workers) {
  const Work& work = region.counters.work;
  std::vector<Demand> demands;
  for (size_t kind = 0; kind < std::size(kUnits); ++kind) {
    const UnitInfo& unit = kUnits[kind];
    // The scalar core runs no commands, and a copy is bound by what it goes through.
    if (unit.name == "scalar" || unit.name == "dma") continue;
    const double units = workers.cores * unit.QueueCount(chip);
    const double busy = Share(region.counters.busy_cycles[kind], units);
    const double least =
        unit.name == "mxu" ? Share(UsefulArrayCycles(work, chip.mxu), units) : busy;
    demands.push_back({unit.name, busy, busy, least});
  }
  const double ghz = chip.core.clock_mhz / 1e3;
  const double hbm_bytes_per_cycle = workers.chips * chip.hbm.bandwidth_gb_s / ghz;
  const double moving = region.hbm_bytes / hbm_bytes_per_cycle;
  demands.push_back({"hbm", std::max(work.hbm_cycles / workers.chips, moving), moving,
                     region.needed_bytes.value_or(region.hbm_bytes) / hbm_bytes_per_cycle});
  const double sending = Share(work.remote_bytes, workers.links * chip.ici.link_gb_s / ghz);
  demands.push_back({"links", sending, sending, sending});
  return demands;
}

RegionTimes TimesOf(const RegionDeclaration& declared, const RegionCounters& counters,
                    const ChipConfig& chip, const Workers& workers) {
  RegionTimes region{declared, counters, counters.own_cycles / workers.chips,
                     counters.active_cycles / workers.chips};
  const auto hbm = static_cast<size_t>(MemorySpace::kHbm);
  region.hbm_bytes = counters.work.bytes_read[hbm] + counters.work.bytes_written[hbm];
  if (declared.needed_bytes) {
    // What was not moved was not needed: a branch was not taken, or a neighbour read it too.
    const double needed = workers.chips * *declared.needed_bytes;
    const double moved_share = std::min(Share(region.hbm_bytes, needed), 1.0);
    region.needed_bytes = std::min<double>(needed, region.hbm_bytes);
    region.spilled_bytes = moved_share * workers.chips * declared.spilled_bytes;
  }
  region.demands = DemandsOf(region, chip, workers);
  return region;
}

}  // namespace

const Demand& RegionTimes::Busiest() const {
  return *std::max_element(demands.begin(), demands.end(), [](const Demand& a, const Demand& b) {
    return a.busy_cycles < b.busy_cycles;
  });
}

double ScalarBusyCycles(const Outcome& outcome) {
  double sum = 0;
  for (const ChipOutcome& chip : outcome.chips) {
    Cycle most = 0;
    for (const CoreOutcome& core : chip.cores) {
      for (const QueueCounters& queue : core.queues) {
        if (queue.queue == kScalarQueue) most = std::max(most, queue.busy_cycles);
      }
    }
    sum += most;
  }
  return Share(sum, outcome.chips.size());
}

std::vector<RegionTimes> TimesOfRegions(const RunRecord& run) {
  const Workers workers(run.outcome);
  RegionTable undeclared = run.outcome.regions;
  std::vector<RegionTimes> regions;
  for (const RegionDeclaration& declared : run.regions) {
    regions.push_back(TimesOf(declared, undeclared[declared.id], run.chip, workers));
    undeclared.erase(declared.id);
  }
  for (const auto& [id, counters] : undeclared) {
    regions.push_back(TimesOf({id, fmt::format("region {}", id)}, counters, run.chip, workers));
  }
  return regions;
}

}  // namespace tpuvp
