#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "platform/run/scenario/scenario.h"
#include "platform/studies/runner.h"

namespace tpuvp {

// A run whose input was good, but whose program failed.
class ProgramFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ProgramToTime {
  // Its firmware, defines, chip, settings and topology are used.
  Scenario scenario;
  // For messages: where the file asks for it, and what it is there.
  std::string place;
  std::string name;
};

// Times programs on the platform, without values, and each distinct one only once.
class TimedPrograms {
 public:
  explicit TimedPrograms(const Runner& runner) : runner_(runner) {}

  // Runs side by side those that have not been run. Throws InputError or ProgramFailure.
  void RunAll(const std::vector<ProgramToTime>& programs);
  const FinishedRun& RunOf(const ProgramToTime& program);
  size_t run_count() const { return runs_.size(); }

 private:
  const Runner& runner_;
  std::map<RunWords, FinishedRun> runs_;
};

}  // namespace tpuvp
