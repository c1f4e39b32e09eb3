#include "platform/cli/case_study.h"
#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/cli/study_options.h"
#include "platform/studies/fleet/fleet_study.h"

namespace tpuvp {
namespace {

int RunFleet(const CommandLine& line) {
  fleet::FleetFile file = fleet::ReadFleetFile(*line.operand);
  std::vector<std::filesystem::path> inputs;
  for (fleet::FleetCase& one : file.cases) {
    one.plan.seed = line.Count("seed", 0).value_or(one.plan.seed);
    for (fleet::JobProgram& job : one.programs) {
      ApplySharedOptions(line, job.program.scenario);
      for (const auto& input : InputsOf(line, job.program.scenario)) inputs.push_back(input);
    }
  }
  const auto run = [&](const Runner& runner) { return fleet::StudyFleet(file, runner); };
  return RunCaseStudy(line,
                      {file.study, "fleet", inputs, {"fleet.json"}, run, fleet::FleetSummary});
}

}  // namespace

Subcommand FleetCommand() {
  return {"fleet",
          "FLEET.toml",
          "Simulate weeks of jobs and failures on a pod, and report its goodput",
          R"(
  tpuvp fleet scenarios/fleet/month.toml
  tpuvp fleet scenarios/fleet/month.toml --chip v5p --seed 2 --out study
)",
          {{"chip", "NAME|FILE", "A shipped chip or a chip file, in place of the file's"},
           kSetOption,
           {"seed", "N", "The seed of failures and arrivals, in place of the file's"},
           {"out", "DIR", "Where fleet.json goes (default out)"},
           kFastOption,
           kJobsOption},
          RunFleet};
}

}  // namespace tpuvp
