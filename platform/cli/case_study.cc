#include "platform/cli/case_study.h"
#include "platform/cli/outputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "platform/analysis/report/json_text.h"
#include "platform/analysis/report/summary_lines.h"
#include "platform/cli/shared_options.h"
#include "platform/cli/study_options.h"
#include "platform/run/exit_status.h"
#include "platform/studies/cases/study_report.h"
#include "platform/studies/cases/timed_programs.h"
#include "support/input_error.h"
#include "support/output_file.h"

namespace tpuvp {
namespace {

// Every case would run with the option's value, and be reported with the file's.
void RefuseOptionsThatVary(const CommandLine& line, const StudyFile& file) {
  const auto refuse = [&](const std::string& option, const std::string& key) {
    if (std::count(file.varied_keys.begin(), file.varied_keys.end(), key) == 0) return;
    throw InputError(file.path,
                     fmt::format("'{}' is under [vary], so --{} cannot override it", key, option));
  };
  for (const char* option : {"chip", "topology", "trace", "seed"}) {
    if (line.Has(option)) refuse(option, option);
  }
  for (const Setting& setting : SettingsOf(line)) refuse("set", "set." + setting.key);
  for (const std::string& text : line.All("define")) {
    refuse("define", "defines." + text.substr(0, text.find('=')));
  }
}

}  // namespace

int RunCaseStudy(const CommandLine& line, const CaseStudy& study) {
  RefuseOptionsThatVary(line, study.file);
  const auto notice = DropBoundsOfAnotherRun(line, study.file.expected);
  OutputFolder folder = HoldFolder(OutOption(line), study.command, study.inputs);
  folder.Claim(study.outputs);
  const Runner runner = RunnerFor(line, folder);
  boost::json::object report;
  try {
    report = study.run(runner);
  } catch (const ProgramFailure& failure) {
    folder.RemoveOlder();
    fmt::print(stderr, "{}\n", failure.what());
    return kProgramFailed;
  }
  WriteOutputFile(folder.drafts() / study.outputs.back(), JsonText(report));
  folder.RemoveOlder();
  const std::string files = fmt::format("{}", fmt::join(folder.Publish(study.outputs), ", "));
  fmt::print("{}{}{}", study.summary(report), notice ? Line("note", *notice) : "",
             Line("files", files));
  const std::string unmet = UnmetExpectations(study.file, report);
  fmt::print(stderr, "{}", unmet);
  return unmet.empty() ? kSuccess : kProgramFailed;
}

}  // namespace tpuvp
