#include <fmt/format.h>

#include "platform/analysis/report/reported_chip.h"
#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/cli/study_options.h"
#include "platform/cli/subcommand.h"
#include "platform/studies/calibrate/calibration.h"
#include "support/input_error.h"
#include "support/output_file.h"

namespace tpuvp {
namespace {

constexpr uint64_t kDefaultTries = 100;
constexpr uint64_t kMostHeldBackPercent = 90;

std::string ChipOf(const std::vector<Measurement>& measurements) {
  const Measurement& first = measurements.front();
  for (const Measurement& other : measurements) {
    if (other.chip == first.chip) continue;
    throw InputError(
        other.table, other.line,
        fmt::format("this row is of chip '{}' and the first of '{}'; calibrate one chip at a time",
                    other.chip, first.chip));
  }
  return first.chip.empty() ? std::string(kDefaultChip) : first.chip;
}

int RunCalibration(const CommandLine& line) {
  // A comparison leaves the chip of an earlier fit alone.
  const bool fits = line.Has("fit");
  OutputFolder folder = HoldFolder(OutOption(line), fits ? "fit" : "calibrate", InputsOf(line));
  std::vector<std::string> names = {"errors.csv"};
  if (fits) names.insert(names.begin(), "chip.toml");
  folder.Claim(names);
  const Runner runner = RunnerFor(line, folder);
  std::vector<std::string> tables = line.All("table");
  tables.insert(tables.begin(), *line.operand);
  std::vector<Measurement> measurements;
  for (const std::string& table : tables) {
    const std::vector<std::string> unread =
        ReadMeasurements(table, line.Text("programs"), runner.work_folder(), measurements);
    if (unread.empty()) continue;
    fmt::print(stderr, "{}: no program reads these columns, so they only label rows: {}\n", table,
               fmt::join(unread, ", "));
  }

  const uint64_t held_back_percent = line.Count("hold-back", 0).value_or(0);
  if (held_back_percent > kMostHeldBackPercent)
    throw InputError("--hold-back",
                     fmt::format("give a percentage up to {}", kMostHeldBackPercent));
  HoldBack(static_cast<int>(held_back_percent), measurements);

  const std::string named_chip = ChipOf(measurements);
  const ResolvedChip chip =
      ResolveChipOrReport(line.Text("chip").value_or(named_chip), SettingsOf(line), "--chip");
  std::vector<FittedKey> keys;
  for (const std::string& text : line.All("fit")) keys.push_back(ParseFittedKey(text, chip.config));

  const Calibration calibration =
      Calibrate(chip, measurements, keys, line.Count("tries", 1).value_or(kDefaultTries), runner);
  if (fits) WriteOutputFile(folder.drafts() / "chip.toml", ChipFileText(calibration.chip));
  WriteOutputFile(folder.drafts() / "errors.csv", ErrorsCsv(measurements, calibration));
  folder.RemoveOlder();
  const std::vector<std::string> files = folder.Publish(names);
  fmt::print("{}Wrote {}\n", ErrorsSummary(measurements, calibration), fmt::join(files, " and "));
  return 0;
}

}  // namespace

Subcommand CalibrateCommand() {
  return {
      "calibrate",
      "TABLE.csv",
      "Compare a chip with measured times, and fit keys of it to them",
      R"(
  tpuvp calibrate times.csv --chip v6e
  tpuvp calibrate times.csv --chip v6e --fit core.launch_ns --fit hbm.read_efficiency=0.7:1
)",
      {{"table", "TABLE.csv", "A further table of measurements", /*repeats=*/true},
       {"programs", "DIR", "Where the tables' programs are (default: beside each table)"},
       {"fit", "KEY[=LOW:HIGH]", "A key to fit (default range: a quarter to four times its value)",
        /*repeats=*/true},
       {"hold-back", "PERCENT",
        "Keep this share of each table out of the fit, and give its error apart"},
       {"tries", "N", "The most chips to try (default 100)"},
       {"chip", "NAME|FILE", "The chip to start from (default: the tables' chip column, or v5e)"},
       kSetOption,
       {"out", "DIR", "Where errors.csv and a fitted chip.toml go (default out)"},
       kJobsOption},
      RunCalibration};
}

}  // namespace tpuvp
