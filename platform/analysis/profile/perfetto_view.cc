#include "platform/analysis/profile/perfetto_view.h"

#include <fmt/core.h>

#include "platform/analysis/profile/command_text.h"

namespace tpuvp {
namespace {

constexpr int kFirstCounterRank = 1000;

}  // namespace

PerfettoView::PerfettoView(const std::filesystem::path& path, const ChipConfig& chip,
                           const std::vector<RegionDeclaration>& regions, const ProgramNames& names)
    : writer_(path, chip.core.clock_mhz),
      names_(names),
      cores_per_chip_(chip.core.count),
      regions_{{0, {}}} {
  for (const RegionDeclaration& region : regions) regions_[region.id] = region;
}

// What belongs to no one core has a group of its own, after theirs.
PerfettoView::Track PerfettoView::GroupOf(int chip, int core) {
  Track& group = groups_[{chip, core}];
  if (group == PerfettoWriter::kRoot) {
    const std::string name = core < cores_per_chip_ ? fmt::format("chip {} core {}", chip, core)
                                                    : fmt::format("chip {} shared", chip);
    group = writer_.AddTrack(PerfettoWriter::kRoot, name, 0);
  }
  return group;
}

PerfettoView::Track PerfettoView::TrackOf(const Row& row) {
  Track& track = tracks_[row];
  if (track == PerfettoWriter::kRoot) {
    const int rank = row.kind == Row::Kind::kOperations ? 0 : 1 + row.index;
    track = writer_.AddTrack(GroupOf(row.chip, row.core), row.Name(), rank);
  }
  return track;
}

const RegionDeclaration& PerfettoView::RegionOf(uint64_t id) {
  const auto [region, is_undeclared] = regions_.try_emplace(id);
  if (is_undeclared) region->second.name = fmt::format("region {}", id);
  return region->second;
}

void PerfettoView::Busy(const Row& row, Interval interval, uint64_t region,
                        const Command* /*command*/) {
  if (row.kind == Row::Kind::kOperations) {
    const RegionDeclaration& declared = RegionOf(region);
    writer_.Slice(
        TrackOf(row), declared.name, interval.start, interval.end,
        {{"kind", declared.kind}, {"source", declared.source}, {"detail", declared.detail}});
  } else if (row.kind == Row::Kind::kLink) {
    writer_.Slice(TrackOf(row), "sending", interval.start, interval.end);
  } else if (row.index == kScalarQueue) {
    writer_.Slice(TrackOf(row), "running", interval.start, interval.end);
  }
}

void PerfettoView::Ran(const Row& row, const Command& command) {
  const std::string text = Describe(command);
  const std::string_view whole = text;
  const size_t space = std::min(whole.find(' '), whole.size() - 1);
  // Perfetto shows only the name under the pointer, and the arguments on a click.
  const std::string name =
      fmt::format("{} at {}: {}", whole.substr(0, whole.find(' ')),
                  names_.LineOf(command.id.core, command.pc), TrafficText(command.work));
  writer_.Slice(TrackOf(row), name, command.start_cycle, command.end_cycle,
                {{"operands", whole.substr(space + 1)},
                 {"region", command.region},
                 {"pc", uint64_t{command.pc}}});
}

void PerfettoView::Stalled(const Row& row, Interval interval, const Stall& stall) {
  writer_.Slice(TrackOf(row), "stall: " + names_.Describe(stall), interval.start, interval.end,
                {{"reason", NameOf(stall.reason)}});
}

void PerfettoView::Released(const Row& signaller, const Row& waiter, const Stall& wait) {
  const std::string semaphore = names_.NameOf(wait.core, wait.semaphore);
  writer_.Arrow(TrackOf(signaller), "signal " + semaphore, wait.signal->sent_cycle, TrackOf(waiter),
                "pass " + semaphore, wait.end_cycle);
}

void PerfettoView::Finish(const std::vector<Series>& counters, const std::vector<PathStep>& path) {
  int rank = kFirstCounterRank;
  for (const Series& series : counters) {
    const Track track =
        writer_.AddCounter(GroupOf(series.chip, cores_per_chip_), series.name, series.unit, rank++);
    for (size_t i = 0; i < series.values.size(); ++i) {
      writer_.Sample(track, i * series.window_cycles, series.values[i]);
    }
  }
  if (!path.empty()) {
    const Track track = writer_.AddTrack(PerfettoWriter::kRoot, "critical path", 0);
    Cycle start = 0;
    for (const PathStep& step : path) {
      const auto [unit, cause] = NameOf(step.cause);
      writer_.Slice(track, fmt::format("{} {}", unit, cause), start, step.end,
                    {{"peer", uint64_t{step.core}}, {"region", step.region}});
      start = step.end;
    }
  }
  writer_.Finish();
}

}  // namespace tpuvp
