#include "platform/run/forecast.h"

namespace tpuvp {
namespace {

// Fewer make too coarse a measure.
constexpr size_t kFewestRegions = 8;

}  // namespace

Forecast::Forecast(const LoadedProgram& program, SystemOptions& options)
    : all_regions_(program.image.manifest.regions.size()) {
  // An observer would keep a pod's chips from running ahead.
  const bool is_pod = program.topology.chip_count() >= options.run_ahead_from_chips;
  if (all_regions_ >= kFewestRegions && !is_pod) options.observers.push_back(this);
}

std::optional<double> Forecast::ShareDone() const {
  if (begun_regions_.empty() || begun_regions_.size() >= all_regions_) return std::nullopt;
  return (begun_regions_.size() - 1.0) / all_regions_;
}

void Forecast::OnStart(const Entry& entry, Cycle /*cycle*/) {
  if (!entry.is_command() || entry.region == last_region_) return;
  last_region_ = entry.region;
  begun_regions_.insert(entry.region);
}

}  // namespace tpuvp
