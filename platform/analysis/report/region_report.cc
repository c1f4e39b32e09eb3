#include "platform/analysis/report/region_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/value.hpp>

#include "platform/analysis/report/share.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

// A resource bounds a region only if it is this busy.
constexpr double kBindingShare = 0.5;

Cycle SpanOf(const RegionCounters& region) {
  return region.last_cycle - std::min(region.first_cycle, region.last_cycle);
}

uint64_t HbmBytesOf(const Work& work) {
  const auto hbm = static_cast<size_t>(MemorySpace::kHbm);
  return work.bytes_read[hbm] + work.bytes_written[hbm];
}

struct Resources {
  explicit Resources(const Outcome& outcome) {
    for (const ChipOutcome& chip : outcome.chips) {
      links += chip.links.size();
      for (const CoreOutcome& core : chip.cores) {
        working_cores +=
            std::any_of(core.queues.begin(), core.queues.end(), [](const QueueCounters& queue) {
              return queue.queue != kScalarQueue && queue.commands > 0;
            });
      }
    }
  }

  size_t links = 0;
  // A core that runs no command has no time to share out.
  size_t working_cores = 0;
};

double OwnCyclesOf(const RegionCounters& region, const Resources& resources) {
  return 1.0 * region.own_cycles / std::max<size_t>(resources.working_cores, 1);
}

// What the region used of each resource, as a share of what its own time had to offer.
json::object UtilisationOf(const RunRecord& run, const RegionCounters& region,
                           const Resources& resources) {
  json::object shares;
  for (size_t kind = 0; kind < std::size(kUnits); ++kind) {
    const UnitInfo& unit = kUnits[kind];
    // The scalar core runs no commands, and a copy is bound by what it goes through.
    if (unit.name == "scalar" || unit.name == "dma") continue;
    shares[unit.name] =
        Share(region.busy_cycles[kind], 1.0 * region.own_cycles * unit.QueueCount(run.chip));
  }
  const double ns = 1e3 * run.Microseconds(OwnCyclesOf(region, resources));
  shares["hbm"] =
      Share(HbmBytesOf(region.work), ns * run.chip.hbm.bandwidth_gb_s * run.topology.chip_count());
  shares["links"] = Share(region.work.remote_bytes, ns * run.chip.ici.link_gb_s * resources.links);
  return shares;
}

std::string BoundOf(const json::object& utilisation) {
  const auto busiest = std::max_element(
      utilisation.begin(), utilisation.end(),
      [](const auto& a, const auto& b) { return a.value().as_double() < b.value().as_double(); });
  return busiest->value().as_double() >= kBindingShare ? busiest->key_c_str() : "latency";
}

json::object RegionReport(const RunRecord& run, const RegionDeclaration& declared,
                          const RegionCounters& region, const Resources& resources) {
  const json::object utilisation = UtilisationOf(run, region, resources);
  json::object busy;
  for (size_t kind = 1; kind < region.busy_cycles.size(); ++kind) {
    busy[kUnits[kind].name] = region.busy_cycles[kind];
  }
  return {
      {"id", declared.id},
      {"name", declared.name},
      {"kind", declared.kind},
      {"source", declared.source},
      {"detail", declared.detail},
      {"start_cycle", region.last_cycle - SpanOf(region)},
      {"cycles", SpanOf(region)},
      {"time_us", run.Microseconds(SpanOf(region))},
      {"own_cycles", OwnCyclesOf(region, resources)},
      {"own_time_us", run.Microseconds(OwnCyclesOf(region, resources))},
      {"bound", BoundOf(utilisation)},
      {"utilisation", utilisation},
      {"commands", region.commands},
      {"macs", region.work.macs},
      {"mxu_macs", region.work.mxu_macs},
      {"padded_macs", region.work.padded_macs},
      {"hbm_bytes", HbmBytesOf(region.work)},
      {"sent_bytes", region.work.remote_bytes},
      {"dynamic_energy_uj", 1e-6 * run.outcome.power.prices().Of(region.work).total_picojoules()},
      {"busy_cycles", std::move(busy)}};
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
  const Resources resources(run.outcome);
  RegionTable undeclared = run.outcome.regions;
  undeclared.erase(0);
  json::array regions;
  json::array layers;
  for (const RegionDeclaration& declared : run.regions) {
    const RegionCounters region = undeclared[declared.id];
    undeclared.erase(declared.id);
    regions.push_back(RegionReport(run, declared, region, resources));
    if (declared.kind == "layer") layers.push_back(LayerReport(run, declared, region));
  }
  for (const auto& [id, region] : undeclared) {
    regions.push_back(RegionReport(run, {id, fmt::format("region {}", id)}, region, resources));
  }
  if (!layers.empty()) report["layers"] = std::move(layers);
  report["regions"] = std::move(regions);
}

}  // namespace tpuvp
