#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "models/arch/program/manifest.h"
#include "platform/analysis/profile/chip_meters.h"
#include "platform/analysis/profile/path.h"
#include "platform/analysis/profile/timeline.h"
#include "platform/analysis/stalls/program_names.h"
#include "traces/formats/perfetto_writer.h"

namespace tpuvp {

// Streams the timeline, with every command, to a file that Perfetto opens.
class PerfettoView final : public TimelineView {
 public:
  PerfettoView(const std::filesystem::path& path, const ChipConfig& chip,
               const std::vector<RegionDeclaration>& regions, const ProgramNames& names);

  void Busy(const Row& row, Interval interval, uint64_t region, const Command* command) override;
  void Ran(const Row& row, const Command& command) override;
  void Stalled(const Row& row, Interval interval, const Stall& stall) override;
  void Released(const Row& signaller, const Row& waiter, const Stall& wait) override;

  // Adds the counters and the critical path, which may be empty, and completes the file.
  void Finish(const std::vector<Series>& counters, const std::vector<PathStep>& path);

 private:
  using Track = PerfettoWriter::Track;

  Track GroupOf(int chip, int core);
  Track TrackOf(const Row& row);
  const RegionDeclaration& RegionOf(uint64_t id);

  PerfettoWriter writer_;
  const ProgramNames& names_;
  int cores_per_chip_;
  std::map<uint64_t, RegionDeclaration> regions_;
  std::map<std::pair<int, int>, Track> groups_;
  std::map<Row, Track> tracks_;
};

}  // namespace tpuvp
