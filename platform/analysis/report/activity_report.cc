#include "platform/analysis/report/activity_report.h"

#include <algorithm>
#include <boost/json/value.hpp>

#include "models/arch/timing/mxu_design.h"
#include "models/kernel/entry.h"
#include "platform/analysis/report/energy_report.h"
#include "platform/analysis/report/memory_report.h"
#include "platform/analysis/report/regions/loss_report.h"
#include "platform/analysis/report/regions/region_report.h"
#include "platform/analysis/report/share.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr size_t kListedChips = 4;
constexpr size_t kListedLinks = 16;

double MxuAreaMm2(const ChipConfig& chip) {
  const MxuCosts costs = DesignOf(chip.mxu).Costs(chip.mxu, chip.energy);
  return 1e-6 * costs.area_um2 * chip.core.count * chip.mxu.count;
}

// All the queues of one kind.
struct UnitTotals {
  void Add(const QueueCounters& queue) {
    ++count;
    most_busy_cycles = std::max(most_busy_cycles, queue.busy_cycles);
    sum.busy_cycles += queue.busy_cycles;
    sum.stalled_cycles += queue.stalled_cycles;
    sum.idle_cycles += queue.idle_cycles;
    sum.commands += queue.commands;
    for (size_t i = 0; i < sum.stall_cycles.size(); ++i)
      sum.stall_cycles[i] += queue.stall_cycles[i];
  }

  int64_t count = 0;
  Cycle most_busy_cycles = 0;
  QueueCounters sum;
};

struct Totals {
  explicit Totals(const Outcome& outcome) {
    for (const ChipOutcome& chip : outcome.chips) {
      for (const CoreOutcome& core : chip.cores) {
        instructions += core.instructions;
        for (const QueueCounters& queue : core.queues) {
          units[static_cast<size_t>(UnitKindOf(queue.queue))].Add(queue);
          work += queue.work;
        }
      }
    }
  }

  std::array<UnitTotals, std::size(kUnits)> units;
  Work work;
  uint64_t instructions = 0;
};

json::object QueueReport(const QueueCounters& queue) {
  return {{"commands", queue.commands},
          {"busy_cycles", queue.busy_cycles},
          {"stalled_cycles", queue.stalled_cycles},
          {"idle_cycles", queue.idle_cycles}};
}

json::object UnitsReport(const Totals& totals, double cycles) {
  json::object units;
  for (size_t kind = 0; kind < totals.units.size(); ++kind) {
    const UnitTotals& unit = totals.units[kind];
    json::object report = QueueReport(unit.sum);
    report["count"] = unit.count;
    report["utilisation"] = Share(unit.sum.busy_cycles, unit.count * cycles);
    report["busiest_utilisation"] = Share(unit.most_busy_cycles, cycles);
    json::object& stalls = report["stalled_cycles_on"].emplace_object();
    for (size_t reason = 0; reason < unit.sum.stall_cycles.size(); ++reason) {
      stalls[NameOf(static_cast<StallReason>(reason))] = unit.sum.stall_cycles[reason];
    }
    units[kUnits[kind].name] = std::move(report);
  }
  return units;
}

// Columns, which stay small for a whole pod.
json::object EachLinkReport(const Outcome& outcome) {
  json::array chips, directions, bytes, utilisations, stalls;
  for (size_t chip = 0; chip < outcome.chips.size(); ++chip) {
    for (const LinkOutcome& link : outcome.chips[chip].links) {
      chips.emplace_back(chip);
      directions.emplace_back(DirectionName(link.direction));
      bytes.emplace_back(link.bytes);
      utilisations.emplace_back(Share(link.busy_cycles, outcome.cycles));
      stalls.emplace_back(link.stalled_cycles);
    }
  }
  return {{"chip", std::move(chips)},
          {"direction", std::move(directions)},
          {"carried_bytes", std::move(bytes)},
          {"utilisation", std::move(utilisations)},
          {"stalled_cycles", std::move(stalls)}};
}

json::object LinksReport(const RunRecord& run, const Work& work) {
  struct Row {
    int chip;
    LinkOutcome counters;
  };
  std::vector<Row> rows;
  LinkOutcome sum;
  for (int chip = 0; chip < static_cast<int>(run.outcome.chips.size()); ++chip) {
    for (const LinkOutcome& link : run.outcome.chips[chip].links) {
      rows.push_back({chip, link});
      sum.bytes += link.bytes;
      sum.busy_cycles += link.busy_cycles;
      sum.stalled_cycles += link.stalled_cycles;
    }
  }
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return a.counters.busy_cycles > b.counters.busy_cycles;
  });
  const double cycles = run.outcome.cycles;
  json::array busiest;
  for (const auto& [chip, link] : rows) {
    if (busiest.size() == kListedLinks || link.busy_cycles == 0) break;
    busiest.push_back(json::object{{"chip", chip},
                                   {"direction", DirectionName(link.direction)},
                                   {"carried_bytes", link.bytes},
                                   {"utilisation", Share(link.busy_cycles, cycles)}});
  }
  return {{"count", rows.size()},
          {"sent_bytes", work.remote_bytes},
          {"carried_bytes", sum.bytes},
          {"busy_cycles", sum.busy_cycles},
          {"stalled_cycles", sum.stalled_cycles},
          {"utilisation", Share(sum.busy_cycles, rows.size() * cycles)},
          {"busiest", std::move(busiest)},
          {"each", EachLinkReport(run.outcome)}};
}

json::array CoresReport(const Outcome& outcome) {
  json::array cores;
  for (size_t chip = 0; chip < std::min(kListedChips, outcome.chips.size()); ++chip) {
    int index = 0;
    for (const CoreOutcome& core : outcome.chips[chip].cores) {
      json::object report = {
          {"chip", chip}, {"core", index++}, {"instructions", core.instructions}};
      if (core.exit_cycle) report["exit_cycle"] = *core.exit_cycle;
      json::object& queues = report["queues"].emplace_object();
      for (const QueueCounters& queue : core.queues)
        queues[QueueName(queue.queue)] = QueueReport(queue);
      cores.push_back(std::move(report));
    }
  }
  return cores;
}

}  // namespace

void AddActivity(const RunRecord& run, json::object& report) {
  const Totals totals(run.outcome);
  report["macs"] = totals.work.macs;
  report["mxu_macs"] = totals.work.mxu_macs;
  report["padded_macs"] = totals.work.padded_macs;
  report["mxu_area_mm2"] = MxuAreaMm2(run.chip);
  report["vector_ops"] = totals.work.vector_ops;
  report["instructions"] = totals.instructions;
  report["units"] = UnitsReport(totals, run.outcome.cycles);
  AddMemories(run, totals.work, report);
  report["links"] = LinksReport(run, totals.work);
  AddEnergy(run, totals.work, totals.instructions, report);
  AddRegions(run, report);
  AddLosses(run, report);
  report["cores"] = CoresReport(run.outcome);
}

}  // namespace tpuvp
