#include "platform/cli/shared_options.h"

#include <algorithm>
#include <filesystem>

#include "support/input_error.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

void Define(const std::string& text, Defines& defines) {
  const size_t equals = text.find('=');
  const std::string name = text.substr(0, equals);
  defines.erase(std::remove_if(defines.begin(), defines.end(),
                               [&](const auto& define) { return define.first == name; }),
                defines.end());
  defines.emplace_back(name, equals == std::string::npos ? "1" : text.substr(equals + 1));
}

}  // namespace

std::vector<Setting> SettingsOf(const CommandLine& line) {
  std::vector<Setting> settings;
  for (const std::string& text : line.All("set")) settings.push_back(ParseSetting(text));
  return settings;
}

void ApplySharedOptions(const CommandLine& line, Scenario& scenario) {
  if (const auto chip = line.Text("chip")) scenario.chip = {*chip, "--chip"};
  if (const auto topology = line.Text("topology")) scenario.topology = {*topology, "--topology"};
  for (const Setting& setting : SettingsOf(line)) scenario.settings.push_back(setting);
  for (const std::string& text : line.All("define")) Define(text, scenario.defines);
  scenario.dump_patterns = line.All("dump");
}

std::optional<std::string> DropBoundsOfAnotherRun(const CommandLine& line,
                                                  std::vector<ReportBound>& bounds) {
  for (const std::string option :
       {"chip", "topology", "set", "define", "jitter", "trace", "seed"}) {
    if (!line.Has(option) || bounds.empty()) continue;
    bounds.clear();
    return "the scenario's bounds on the report are skipped, because of --" + option;
  }
  return std::nullopt;
}

void RefuseToOverwrite(const fs::path& input, const fs::path& output) {
  std::error_code ignored;
  if (fs::equivalent(input, output, ignored)) {
    throw InputError(input, "is an input and an output too; name another folder with --out");
  }
}

std::string OutputPath(const CommandLine& line, const std::string& extension) {
  std::string path =
      line.Text("output").value_or(fs::path(*line.operand).replace_extension(extension));
  std::error_code ignored;
  if (fs::equivalent(path, *line.operand, ignored)) {
    throw InputError(path, "is the input too; name another output with -o");
  }
  return path;
}

}  // namespace tpuvp
