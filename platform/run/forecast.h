#pragma once

#include <optional>
#include <unordered_set>

#include "models/kernel/observer.h"
#include "platform/run/loaded_program.h"
#include "platform/system/system.h"

namespace tpuvp {

// Estimates how much of a run is done, by the regions that have begun. It never affects the run.
class Forecast final : private Observer {
 public:
  // Call before the System is built with `options`.
  Forecast(const LoadedProgram& program, SystemOptions& options);

  // From 0 to 1, if there is anything to go by.
  std::optional<double> ShareDone() const;

 private:
  void OnStart(const Entry& entry, Cycle cycle) override;

  size_t all_regions_;
  std::unordered_set<uint64_t> begun_regions_;
  uint64_t last_region_ = 0;
};

}  // namespace tpuvp
