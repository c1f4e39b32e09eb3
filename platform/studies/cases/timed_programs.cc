#include "platform/studies/cases/timed_programs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "platform/analysis/report/reported_chip.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

constexpr int kStatusOfBadInput = 2;

RunWords WordsOf(const Scenario& scenario) {
  RunWords words = {std::filesystem::absolute(scenario.program).string(), "--timing-only",
                    "--chip=" + scenario.chip.text};
  if (scenario.topology) words.push_back("--topology=" + scenario.topology->text);
  for (const Setting& setting : scenario.settings) {
    words.push_back(fmt::format("--set={}={}", setting.key, setting.value));
  }
  for (const auto& [name, value] : scenario.defines) {
    words.push_back(fmt::format("--define={}={}", name, value));
  }
  return words;
}

[[noreturn]] void ReportFailure(const ProgramToTime& program, const FinishedRun& run) {
  const std::string message =
      fmt::format("{}: the run of {} failed:\n{}", program.place, program.name,
                  run.errors.substr(0, run.errors.find_last_not_of('\n') + 1));
  if (run.status == kStatusOfBadInput) throw InputError(message);
  throw ProgramFailure(message);
}

// One line of a terminal, which is empty again at the end.
class RunProgress {
 public:
  RunProgress() = default;
  RunProgress(const RunProgress&) = delete;
  RunProgress& operator=(const RunProgress&) = delete;
  ~RunProgress() { Rewrite(""); }

  void Show(size_t done, size_t known) const {
    Rewrite(fmt::format("{} of {} programs timed", done, known));
  }

 private:
  static void Rewrite(const std::string& text) {
    if (isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "\r%s\033[K", text.c_str());
  }
};

}  // namespace

void TimedPrograms::RunAll(const std::vector<ProgramToTime>& programs) {
  std::vector<RunWords> runs;
  std::vector<const ProgramToTime*> askers;
  for (const ProgramToTime& program : programs) {
    const Scenario& scenario = program.scenario;
    RunWords words = WordsOf(scenario);
    if (runs_.count(words) != 0 || std::count(runs.begin(), runs.end(), words) != 0) continue;
    // Here a bad key is blamed on its line; the run would blame an option.
    ResolveChipOrReport(scenario.chip.text, scenario.settings, scenario.chip.place);
    runs.push_back(std::move(words));
    askers.push_back(&program);
  }
  if (runs.empty()) return;
  const size_t known = runs_.size() + runs.size();
  const RunProgress progress;
  progress.Show(runs_.size(), known);
  runner_.RunAll(runs, [&](size_t index, const FinishedRun& run) {
    if (run.status != 0) ReportFailure(*askers[index], run);
    // The lists of links and regions can take megabytes, and are not needed.
    FinishedRun& kept = runs_[runs[index]] = run;
    for (const char* list : {"links", "regions"}) kept.report.as_object().erase(list);
    progress.Show(runs_.size(), known);
  });
}

const FinishedRun& TimedPrograms::RunOf(const ProgramToTime& program) {
  RunAll({program});
  return runs_.at(WordsOf(program.scenario));
}

}  // namespace tpuvp
