#include "platform/cli/file_stamps.h"

#include <set>

#include "platform/run/scenario/scenario.h"
#include "support/spelling.h"

namespace tpuvp {

namespace fs = std::filesystem;

std::string StampOf(const fs::path& path) {
  std::error_code missing;
  return std::to_string(fs::last_write_time(path, missing).time_since_epoch().count()) + ' ';
}

std::string StampWithNeighbours(const fs::path& path) {
  if (!fs::is_regular_file(path)) return "";
  const std::set<std::string> sources = {".s",   ".asm", ".inc", ".c",    ".cc",   ".cpp",
                                         ".cxx", ".h",   ".hpp", ".toml", ".data", ".onnx_data"};
  std::set<fs::path> files = {path};
  std::error_code unlisted;
  for (const fs::path& file : fs::directory_iterator(fs::absolute(path).parent_path(), unlisted)) {
    if (sources.count(LowerCase(file.extension().string())) != 0) files.insert(file);
  }
  std::string stamp;
  for (const fs::path& file : files) stamp += StampOf(file);
  return stamp;
}

std::string StampOfProgram(const fs::path& path) {
  std::string stamp = StampWithNeighbours(path);
  if (LowerCase(path.extension().string()) != ".toml") return stamp;
  const Scenario scenario = ReadScenario(path);
  for (const std::string& source : scenario.more_sources) stamp += StampWithNeighbours(source);
  for (const FirmwareSpec& spec : scenario.firmware) {
    for (const std::string& source : spec.sources) stamp += StampWithNeighbours(source);
  }
  for (const auto& [name, source] : scenario.inputs) stamp += StampOf(source.Origin());
  return stamp + StampWithNeighbours(scenario.program) + StampWithNeighbours(scenario.chip.text);
}

}  // namespace tpuvp
