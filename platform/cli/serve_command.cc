#include "platform/cli/case_study.h"
#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/cli/study_options.h"
#include "platform/studies/serving/serving_study.h"
#include "support/output_file.h"

namespace tpuvp {
namespace {

int RunServe(const CommandLine& line) {
  serving::ServingFile file = serving::ReadServingFile(*line.operand);
  constexpr char kRequests[] = "requests.csv";
  std::vector<std::filesystem::path> inputs;
  for (serving::ServingCase& one : file.cases) {
    one.trace = line.Text("trace").value_or(one.trace);
    ApplySharedOptions(line, one.program.scenario);
    inputs.emplace_back(one.trace);
    for (const auto& input : InputsOf(line, one.program.scenario)) inputs.push_back(input);
  }
  const auto run = [&](const Runner& runner) {
    OutputFile csv(runner.work_folder() / kRequests);
    boost::json::object report =
        serving::StudyServing(file, runner, [&](std::string_view text) { csv.Write(text); });
    csv.Commit();
    return report;
  };
  return RunCaseStudy(
      line,
      {file.study, "serve", inputs, {kRequests, "serving.json"}, run, serving::ServingSummary});
}

}  // namespace

Subcommand ServeCommand() {
  return {
      "serve",
      "SERVER.toml",
      "Replay a trace of requests against a model, and report latency, throughput and cost",
      R"(
  tpuvp serve scenarios/serving/chat.toml
  tpuvp serve scenarios/serving/chat.toml --trace mine.csv --chip v6e --topology 2x2
)",
      {{"trace", "FILE.csv", "Arrivals, input tokens and output tokens, in place of the file's"},
       {"chip", "NAME|FILE", "A shipped chip or a chip file, in place of the file's"},
       {"topology", "XxY[xZ]", "The chips' torus, in place of the file's"},
       kSetOption,
       {"define,D", "NAME=VALUE", "A setting of the model for every bucket", /*repeats=*/true},
       {"out", "DIR", "Where serving.json and requests.csv go (default out)"},
       kFastOption,
       kJobsOption},
      RunServe};
}

}  // namespace tpuvp
