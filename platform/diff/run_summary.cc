#include "platform/diff/run_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/stream_parser.hpp>
#include <filesystem>

#include "models/arch/input_error.h"
#include "models/arch/input_file.h"
#include "platform/report/report.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr uint64_t kMaxReportBytes = 256 << 20;

struct Total {
  const char* label;
  std::vector<std::string_view> summed;
  double scale = 1;
};

std::vector<Total> Totals() {
  return {{"time (us)", {"/time_us"}},
          {"cycles", {"/cycles"}},
          {"energy (uJ)", {"/energy_uj"}},
          {"MACs", {"/macs"}},
          {"padded MACs", {"/padded_macs"}},
          {"instructions", {"/instructions"}},
          {"HBM bytes", {"/memories/hbm/read_bytes", "/memories/hbm/written_bytes"}},
          {"sent bytes", {"/links/sent_bytes"}},
          {"mxu busy (%)", {"/units/mxu/utilisation"}, 100},
          {"vector busy (%)", {"/units/vector/utilisation"}, 100},
          {"hbm busy (%)", {"/memories/hbm/utilisation"}, 100},
          {"links busy (%)", {"/links/utilisation"}, 100}};
}

// Without control characters, which a terminal would obey.
std::string Printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](uint8_t letter) { return letter < ' '; }, ' ');
  return text;
}

std::string TextOf(const json::value& value) {
  if (value.is_double()) return fmt::format("{:.12g}", value.get_double());
  return Printable(value.is_string() ? std::string(value.get_string()) : json::serialize(value));
}

class ReportReader {
 public:
  explicit ReportReader(std::string path) : path_(std::move(path)) {}

  RunSummary Read() const {
    const json::value report = Parse();
    if (const double schema = NumberAt(report, "/schema"); schema != kReportSchema) {
      throw InputError(path_, fmt::format("has schema {}; expected {}", schema, kReportSchema));
    }
    RunSummary run = {Heading(report)};
    run.time_us = NumberAt(report, "/time_us");
    AddSettings("", At(report, "/chip"), run);
    run.settings.erase("description");
    AddSettings("topology", At(report, "/topology"), run);
    for (const Total& total : Totals()) {
      double sum = 0;
      for (const std::string_view pointer : total.summed) sum += NumberAt(report, pointer);
      run.totals.emplace_back(total.label, total.scale * sum);
    }
    const json::array* regions = At(report, "/regions").if_array();
    if (regions == nullptr) Refuse("/regions is not a list");
    for (const json::value& region : *regions) AddRegion(region, run);
    return run;
  }

 private:
  [[noreturn]] void Refuse(const std::string& cause) const {
    throw InputError(path_, "is not a run's report: " + cause);
  }

  json::value Parse() const {
    const std::string text = ReadInputText(path_, kMaxReportBytes);
    json::stream_parser parser;
    json::error_code error;
    const size_t parsed = parser.write(text, error);
    if (!error) parser.finish(error);
    if (!error) return parser.release();
    throw InputError(path_, 1 + std::count(text.begin(), text.begin() + parsed, '\n'),
                     "is not a run's report.json: " + error.message());
  }

  const json::value& At(const json::value& value, std::string_view pointer) const {
    json::error_code error;
    const json::value* found = value.find_pointer(pointer, error);
    if (found == nullptr) Refuse(fmt::format("{} is missing", pointer));
    return *found;
  }

  double NumberAt(const json::value& value, std::string_view pointer) const {
    if (!At(value, pointer).is_number()) Refuse(fmt::format("{} is not a number", pointer));
    return At(value, pointer).to_number<double>();
  }

  std::string Heading(const json::value& report) const {
    const std::string status = TextOf(At(report, "/status"));
    return fmt::format("{}: {} on {}{}", Printable(path_), TextOf(At(report, "/program")),
                       TextOf(At(report, "/chip/name")), status == "ok" ? "" : " (" + status + ")");
  }

  static void AddSettings(const std::string& key, const json::value& value, RunSummary& run) {
    if (!value.is_object()) {
      run.settings[Printable(key)] = TextOf(value);
      return;
    }
    for (const auto& [name, item] : value.get_object()) {
      AddSettings(key + (key.empty() ? "" : ".") + std::string(name), item, run);
    }
  }

  void AddRegion(const json::value& region, RunSummary& run) const {
    OperationSummary& operation =
        run.operations[{TextOf(At(region, "/name")), TextOf(At(region, "/kind"))}];
    const double time_us = NumberAt(region, "/own_time_us");
    operation.time_us += time_us;
    operation.macs += NumberAt(region, "/macs");
    operation.hbm_bytes += NumberAt(region, "/hbm_bytes");
    operation.sent_bytes += NumberAt(region, "/sent_bytes");
    if (time_us <= operation.longest_us) return;
    operation.longest_us = time_us;
    operation.bound = TextOf(At(region, "/bound"));
    operation.detail = TextOf(At(region, "/detail"));
  }

  const std::string path_;
};

}  // namespace

RunSummary ReadRunSummary(const std::string& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  return ReportReader(is_folder ? (std::filesystem::path(path) / "report.json").string() : path)
      .Read();
}

}  // namespace tpuvp
