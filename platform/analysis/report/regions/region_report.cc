#include "platform/analysis/report/regions/region_report.h"

#include <algorithm>
#include <boost/json/value.hpp>

#include "platform/analysis/report/regions/region_times.h"
#include "platform/analysis/report/share.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

// A resource bounds a region only if it is busy for this share of its own time.
constexpr double kBindingShare = 0.5;

Cycle SpanOf(const RegionCounters& region) {
  return region.last_cycle - std::min(region.first_cycle, region.last_cycle);
}

// `scalar_rest_cycles` is how long the scalar core stalls or idles between its launch and the end.
std::string_view BoundOf(const RegionTimes& region, double scalar_rest_cycles) {
  if (region.counters.commands == 0 && region.own_cycles == 0) return "none";
  const Demand& busiest = region.Busiest();
  const bool binds =
      busiest.busy_cycles > 0 && busiest.busy_cycles >= kBindingShare * region.own_cycles;
  if (binds) return busiest.resource;
  // Even if all of the rest fell in this region, the scalar core would be busy for this long.
  const double scalar_cycles = region.own_cycles - scalar_rest_cycles;
  return scalar_cycles > kBindingShare * region.own_cycles ? "scalar" : "latency";
}

json::object RegionReport(const RunRecord& run, const RegionTimes& times,
                          double scalar_rest_cycles) {
  const RegionDeclaration& declared = times.declared;
  const RegionCounters& region = times.counters;
  // Work that other regions hide takes time all the same.
  const double working_cycles = std::max(times.own_cycles, times.Busiest().busy_cycles);
  json::object utilisation;
  double least_cycles = 0;
  for (const Demand& demand : times.demands) {
    utilisation[demand.resource] = Share(demand.used_cycles, working_cycles);
    least_cycles = std::max(least_cycles, demand.least_cycles);
  }
  json::object busy;
  for (size_t kind = 1; kind < region.busy_cycles.size(); ++kind) {
    busy[kUnits[kind].name] = region.busy_cycles[kind];
  }
  json::object report = {
      {"id", declared.id},
      {"name", declared.name},
      {"kind", declared.kind},
      {"shapes", declared.shapes},
      {"source", declared.source},
      {"detail", declared.detail},
      {"start_cycle", region.last_cycle - SpanOf(region)},
      {"cycles", SpanOf(region)},
      {"time_us", run.Microseconds(SpanOf(region))},
      {"own_cycles", times.own_cycles},
      {"own_time_us", run.Microseconds(times.own_cycles)},
      {"working_time_us", run.Microseconds(working_cycles)},
      {"bound", BoundOf(times, scalar_rest_cycles)},
      {"bound_time_us", run.Microseconds(least_cycles)},
      {"utilisation", std::move(utilisation)},
      {"commands", region.commands},
      {"macs", region.work.macs},
      {"mxu_macs", region.work.mxu_macs},
      {"padded_macs", region.work.padded_macs},
      {"hbm_bytes", times.hbm_bytes},
      {"sent_bytes", region.work.remote_bytes},
      {"dynamic_energy_uj", 1e-6 * run.outcome.power.prices().Of(region.work).total_picojoules()},
      {"busy_cycles", std::move(busy)}};
  if (times.needed_bytes) {
    report["needed_hbm_bytes"] = *times.needed_bytes;
    report["spilled_hbm_bytes"] = times.spilled_bytes;
  }
  return report;
}

json::object CollectiveReport(const RunRecord& run, const RegionTimes& region) {
  return {{"region", region.declared.id},
          {"kind", region.declared.kind},
          {"source", region.declared.source},
          {"algorithm", region.declared.detail},
          {"exposed_time_us", run.Microseconds(region.own_cycles)},
          {"hidden_time_us", run.Microseconds(region.active_cycles - region.own_cycles)}};
}

json::object LayerReport(const RunRecord& run, const RegionDeclaration& declared,
                         const RegionCounters& region) {
  const MxuConfig& mxu = run.chip.mxu;
  const Work& work = region.work;
  const Cycle arrays = run.topology.chip_count() * run.chip.core.count * mxu.count;
  const Cycle cycles = SpanOf(region);
  const auto hbm = static_cast<size_t>(MemorySpace::kHbm);
  const auto vmem = static_cast<size_t>(MemorySpace::kVmem);
  return {{"name", declared.name},
          {"macs", work.macs},
          {"cycles", cycles},
          {"mxu_cycles", work.array_cycles},
          {"stall_cycles", cycles - std::min(cycles, work.array_cycles / arrays)},
          {"utilisation", Share(work.array_cycles, 1.0 * cycles * arrays)},
          {"mapping_efficiency", Share(work.mxu_macs, work.padded_macs)},
          {"hbm_read_bytes", work.bytes_read[hbm]},
          {"hbm_written_bytes", work.bytes_written[hbm]},
          {"vmem_read_bytes", work.bytes_read[vmem]},
          {"vmem_written_bytes", work.bytes_written[vmem]}};
}

}  // namespace

void AddRegions(const RunRecord& run, json::object& report) {
  json::array regions;
  json::array collectives;
  json::array layers;
  const double launch_cycles = 1e-3 * run.chip.core.launch_ns * run.chip.core.clock_mhz;
  const double scalar_rest_cycles =
      std::max(run.outcome.cycles - launch_cycles - ScalarBusyCycles(run.outcome), 0.0);
  for (const RegionTimes& region : TimesOfRegions(run)) {
    const RegionDeclaration& declared = region.declared;
    if (declared.id == 0) continue;
    regions.push_back(RegionReport(run, region, scalar_rest_cycles));
    if (IsCollectiveKind(declared.kind)) collectives.push_back(CollectiveReport(run, region));
    if (declared.kind == "layer") layers.push_back(LayerReport(run, declared, region.counters));
  }
  if (!collectives.empty()) report["collectives"] = std::move(collectives);
  if (!layers.empty()) report["layers"] = std::move(layers);
  report["regions"] = std::move(regions);
}

}  // namespace tpuvp
