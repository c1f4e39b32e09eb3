#include "platform/analysis/firmware_profile/lcov_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "firmware/sdk/sdk_folder.h"
#include "models/arch/program/code_map.h"

namespace tpuvp {
namespace {

struct FunctionCoverage {
  uint32_t line = 0;
  uint64_t calls = 0;
};

struct FileCoverage {
  std::map<uint32_t, uint64_t> lines;
  std::map<std::string, FunctionCoverage> functions;
};

// Empty for a file to leave out.
std::string CoveredPath(const std::string& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  const bool fits_a_line = real.string().find('\n') == std::string::npos;
  return error || IsSdkSource(path) || !fits_a_line ? "" : real.string();
}

// The linker leaves the lines of dropped functions at address 0, and tensors have lines too.
bool IsCode(const ProgramImage& program, uint64_t address) {
  return std::any_of(program.segments.begin(), program.segments.end(), [=](const Segment& segment) {
    return segment.executable && address - segment.address < segment.size_bytes;
  });
}

void AddCoverage(const CodeCosts& costs, std::map<std::string, FileCoverage>& files) {
  const ProgramImage& program = *costs.program;
  const CodeMap code(program);
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> counts;  // By file and line.
  for (const LineRow& row : program.lines) {
    if (row.line != 0 && IsCode(program, row.address)) counts.try_emplace({row.file, row.line});
  }
  for (const auto& [pc, cost] : costs.by_pc) {
    const LineRow* row = code.LineAt(pc);
    if (row == nullptr) continue;
    uint64_t& count = counts[{row->file, row->line}];
    count = std::max(count, cost.instructions);
  }

  std::vector<FileCoverage*> file_of;
  for (const std::string& path : program.file_paths) file_of.push_back(&files[CoveredPath(path)]);
  for (const auto& [place, count] : counts) file_of[place.first]->lines[place.second] += count;

  std::map<uint64_t, uint64_t> calls_to;
  for (const auto& [places, call] : costs.calls) calls_to[places.second] += call.calls;
  ++calls_to[program.entry];
  for (const Symbol& symbol : program.symbols) {
    const LineRow* row = code.LineAt(symbol.address);
    if (symbol.size_bytes == 0 || row == nullptr || !IsCode(program, symbol.address)) continue;
    FunctionCoverage& function = file_of[row->file]->functions[symbol.name];
    function = {row->line, function.calls + calls_to[symbol.address]};
  }
}

std::string RecordText(const std::string& path, const FileCoverage& file) {
  std::string text = fmt::format("TN:\nSF:{}\n", path);
  int hit = 0;
  for (const auto& [name, function] : file.functions) {
    text += fmt::format("FN:{0},{1}\nFNDA:{2},{1}\n", function.line, name, function.calls);
    hit += function.calls > 0;
  }
  text += fmt::format("FNF:{}\nFNH:{}\n", file.functions.size(), std::exchange(hit, 0));
  for (const auto& [line, count] : file.lines) {
    text += fmt::format("DA:{},{}\n", line, count);
    hit += count > 0;
  }
  return text + fmt::format("LF:{}\nLH:{}\nend_of_record\n", file.lines.size(), hit);
}

}  // namespace

std::string LcovText(const std::deque<CodeCosts>& programs) {
  std::map<std::string, FileCoverage> files;
  for (const CodeCosts& costs : programs) AddCoverage(costs, files);
  std::string text;
  for (const auto& [path, file] : files) {
    if (!path.empty() && !file.lines.empty()) text += RecordText(path, file);
  }
  return text;
}

}  // namespace tpuvp
