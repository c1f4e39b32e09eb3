#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <chrono>
#include <optional>

#include "models/arch/chip/chip_values.h"
#include "platform/analysis/page/page.h"
#include "platform/analysis/report/reported_chip.h"
#include "platform/cli/file_stamps.h"
#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/cli/study_options.h"
#include "platform/run/exit_status.h"
#include "platform/run/scenario/scenario.h"
#include "platform/studies/sweep/sweep.h"
#include "support/input_error.h"
#include "support/output_file.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

void AddAxis(const std::string& name, const std::string& option_prefix, const std::string& list,
             SweepPlan& plan) {
  auto axis = std::find_if(plan.axes.begin(), plan.axes.end(),
                           [&](const SweepAxis& other) { return other.name == name; });
  if (axis == plan.axes.end()) axis = plan.axes.insert(axis, {name, option_prefix, {}});
  std::vector<std::string> values;
  for (const std::string& value : boost::split(values, list, [](char c) { return c == ','; })) {
    axis->values.push_back(boost::trim_copy(value));
    if (axis->values.back().empty())
      throw InputError("tpuvp sweep", fmt::format("the list for {} has an empty value", name));
  }
}

// A bad value fails its own points, but a misspelt key would fail them all.
void RequireKnownKey(const Setting& setting) {
  ChipConfig chip = LoadChip(std::string(kDefaultChip));
  const std::vector<ChipValue> keys = ValuesOf(chip);
  if (std::none_of(keys.begin(), keys.end(),
                   [&](const ChipValue& key) { return key.key == setting.key; }))
    Apply(setting, chip);
}

// A define is a column only if it has several values, in one option or in several.
void AddDefines(const std::vector<std::string>& defines, SweepPlan& plan) {
  for (const std::string& define : defines) {
    const size_t equals = define.find('=');
    const std::string name = define.substr(0, equals);
    const std::string list = equals == std::string::npos ? "1" : define.substr(equals + 1);
    const auto has_name = [&](const std::string& other) {
      return other.substr(0, other.find('=')) == name;
    };
    if (list.find(',') != std::string::npos ||
        std::count_if(defines.begin(), defines.end(), has_name) > 1) {
      AddAxis(name, "--define=" + name + "=", list, plan);
    } else {
      plan.shared_words.push_back("--define=" + define);
    }
  }
}

SweepPlan PlanOf(const CommandLine& line) {
  if (!fs::exists(*line.operand)) throw InputError(*line.operand, "there is no such file");
  SweepPlan plan{{*line.operand}, {}, StampOf("/proc/self/exe") + StampOfProgram(*line.operand)};
  if (line.Has("values") && line.Has("timing-only")) {
    throw InputError("--values", "contradicts --timing-only");
  }
  if (line.Has("timing-only") || !(line.Has("values") || line.Has("input"))) {
    plan.shared_words.emplace_back("--timing-only");
  } else if (line.Has("fast")) {
    throw InputError("--fast", "needs --timing-only");
  }
  for (const std::string option : {"input", "max-cycles"}) {
    for (const std::string& value : line.All(option)) {
      plan.shared_words.push_back(fmt::format("--{}={}", option, value));
      plan.fingerprint += StampOf(value.substr(value.find('=') + 1));
    }
  }
  for (const std::string option : {"chip", "topology"}) {
    for (const std::string& list : line.All(option))
      AddAxis(option, "--" + option + "=", list, plan);
  }
  if (line.Has("chip")) {
    for (const std::string& chip : plan.axes.front().values) {
      ResolveChipOrReport(chip, {}, "--chip");
      plan.fingerprint += StampWithNeighbours(chip);
    }
  }
  for (Setting& setting : SettingsOf(line)) {
    setting.key = LowerCase(setting.key);
    RequireKnownKey(setting);
    AddAxis(setting.key, "--set=" + setting.key + "=", setting.value, plan);
  }
  AddDefines(line.All("define"), plan);
  return plan;
}

// On a terminal one line is rewritten. A log gets a line now and then.
class SweepProgress {
 public:
  void Show(size_t done, size_t total) {
    constexpr std::chrono::seconds kLogInterval(10);
    if (!resumed_) {
      resumed_ = done;
      if (done > 0) fmt::print(stderr, "Resuming: {} of {} points are done\n", done, total);
    }
    const Clock::time_point now = Clock::now();
    std::string text = fmt::format("{} of {} points", done, total);
    if (done > *resumed_ && done < total) {
      const double seconds = std::chrono::duration<double>(now - start_).count();
      text += fmt::format(", about {:.0f} s left", seconds * (total - done) / (done - *resumed_));
    }
    if (isatty(STDERR_FILENO) != 0) {
      fmt::print(stderr, "\r{}\033[K{}", text, done == total ? "\n" : "");
    } else if (now - logged_ >= kLogInterval) {
      logged_ = now;
      fmt::print(stderr, "{}\n", text);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point logged_ = start_;
  std::optional<size_t> resumed_;
};

void PrintFront(const SweepPlan& plan, std::vector<SweepPoint> front) {
  constexpr size_t kMaxRows = 10;
  std::stable_sort(front.begin(), front.end(),
                   [](const SweepPoint& a, const SweepPoint& b) { return a.time_us < b.time_us; });
  for (size_t row = 0; row < std::min(front.size(), kMaxRows); ++row) {
    fmt::print("{:14.3f} us {:14.3f} uJ ", front[row].time_us, front[row].energy_uj);
    for (size_t i = 0; i < plan.axes.size(); ++i)
      fmt::print(" {}={}", plan.axes[i].name, front[row].values[i]);
    fmt::print("\n");
  }
  if (front.size() > kMaxRows) fmt::print("  and {} slower ones\n", front.size() - kMaxRows);
}

// The commonest first, since a note that describes its point is no news.
void PrintNotices(const std::vector<SweepPoint>& points) {
  constexpr size_t kMaxRows = 4;
  const std::map<std::string, size_t> counts = NoticesOf(points);
  std::vector<std::pair<std::string, size_t>> rows(counts.begin(), counts.end());
  std::stable_sort(rows.begin(), rows.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  for (size_t row = 0; row < std::min(rows.size(), kMaxRows); ++row)
    fmt::print("Note, on {} of {} points: {}\n", rows[row].second, points.size(), rows[row].first);
  if (rows.size() > kMaxRows) fmt::print("  and {} more in sweep.csv\n", rows.size() - kMaxRows);
}

int RunSweep(const CommandLine& line) {
  const SweepPlan plan = PlanOf(line);
  OutputFolder folder = HoldFolder(OutOption(line), "sweep", InputsOf(line));
  const std::vector<std::string> names = {"sweep.csv", "sweep.html"};
  folder.Claim(names);
  const fs::path journal = folder.path() / "sweep.unfinished";
  const Runner runner = RunnerFor(line, folder);
  SweepProgress progress;
  const std::vector<SweepPoint> points =
      Sweep(plan, runner, journal, [&](size_t done, size_t total) { progress.Show(done, total); });
  WriteOutputFile(folder.drafts() / "sweep.csv", SweepCsv(plan, points));
  WriteOutputFile(folder.drafts() / "sweep.html", PageText("sweep.html", SweepJson(plan, points)));
  folder.RemoveOlder();
  const std::vector<std::string> files = folder.Publish(names);
  fs::remove(journal);

  const auto has_failed = [](const SweepPoint& point) { return !point.error.empty(); };
  const size_t failed = std::count_if(points.begin(), points.end(), has_failed);
  std::vector<SweepPoint> front;
  std::copy_if(points.begin(), points.end(), std::back_inserter(front),
               [](const SweepPoint& point) { return point.on_front; });
  fmt::print("{} point{}, {} failed, {} on the time / energy Pareto front\n", points.size(),
             points.size() == 1 ? "" : "s", failed, front.size());
  PrintFront(plan, std::move(front));
  PrintNotices(points);
  fmt::print("Wrote {}\n", fmt::join(files, " and "));
  if (failed > 0)
    fmt::print(stderr, "The first failure: {}\n",
               std::find_if(points.begin(), points.end(), has_failed)->error);
  if (failed > 1) fmt::print(stderr, "sweep.csv and the page give the cause of each.\n");
  return failed == points.size() ? kProgramFailed : kSuccess;
}

}  // namespace

Subcommand SweepCommand() {
  return {
      "sweep",
      "INPUT",
      "Time a program on every combination of chips, topologies and keys",
      R"(
  tpuvp sweep model.mlir --set mxu.rows=64,128,256 --set hbm.bandwidth_gb_s=800,1600 --out study
  tpuvp sweep layers.csv --chip v4,v5p,v6e
  tpuvp sweep config.json -D phase=decode -D batch=1,8,64
)",
      {{"chip", "A,B,...", "Shipped chips or chip files", /*repeats=*/true},
       {"topology", "A,B,...", "Shapes of the torus", /*repeats=*/true},
       {"set", "KEY=A,B,...", "Values of a key of the chip", /*repeats=*/true},
       {"out", "DIR",
        "Where sweep.csv and sweep.html go (default out); a killed sweep resumes there"},
       {"values", "", "Compute and check values"},
       {"timing-only", "", "Do not; this is the default without --input"},
       {"input", "[NAME=]FILE", "A .npy file for every run; implies --values", /*repeats=*/true},
       {"define,D", "NAME[=A,B,...]", "Values of a define, such as a transformer's batch",
        /*repeats=*/true},
       {"max-cycles", "N", "Fail a point that takes longer"},
       kFastOption,
       kJobsOption},
      RunSweep};
}

}  // namespace tpuvp
