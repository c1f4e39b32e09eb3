#include "platform/cli/shared_options.h"

#include <algorithm>

namespace tpuvp {
namespace {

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

}  // namespace tpuvp
