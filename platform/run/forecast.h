#pragma once

#include <sys/types.h>

#include <optional>
#include <unordered_set>

#include "models/kernel/observer.h"
#include "platform/run/loaded_program.h"
#include "platform/system/system.h"

namespace tpuvp {

// Estimates how much of a run is done. It never affects the run.
//
// A run with values learns its length from a timing-only twin in a child process, which takes the
// same cycles in a fraction of the time. Otherwise it counts the regions that have begun.
class Forecast final : private Observer {
 public:
  // Call before this process builds its System with `options`.
  Forecast(const LoadedProgram& program, SystemOptions& options);
  Forecast(const Forecast&) = delete;
  Forecast& operator=(const Forecast&) = delete;
  ~Forecast() override;

  // From 0 to 1, if there is anything to go by.
  std::optional<double> ShareDone(Cycle now);

 private:
  void StartTwin(const LoadedProgram& program, const SystemOptions& options);
  void OnStart(const Entry& entry, Cycle cycle) override;

  pid_t twin_ = -1;
  int twin_pipe_ = -1;
  Cycle all_cycles_ = 0;
  size_t all_regions_;
  std::unordered_set<uint64_t> begun_regions_;
  uint64_t last_region_ = 0;
};

}  // namespace tpuvp
