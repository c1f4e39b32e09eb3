#pragma once

#include <functional>
#include <memory>

#include "models/kernel/observer.h"

namespace tpuvp {

struct ChipConfig;
struct ProgramImage;
struct RunContext;

// An observer that may fail the run.
class RunCheck : public Observer {
 public:
  // The last chance to report a failure.
  virtual void Finish(Cycle cycle) = 0;
};

// All three arguments outlive the check.
using RunCheckFactory =
    std::function<std::unique_ptr<RunCheck>(const ChipConfig&, const ProgramImage&, RunContext&)>;

}  // namespace tpuvp
