#include "platform/cli/outputs.h"

#include <fmt/core.h>

#include <utility>

#include "firmware/assembler/assembler.h"
#include "firmware/elf/elf_reader.h"
#include "firmware/elf/manifest_notes.h"
#include "platform/cli/unlisted_files.h"
#include "support/checksum.h"
#include "support/input_error.h"
#include "support/input_file.h"
#include "support/output_file.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCompiledHeading = "# Compiled by tpuvp.";
constexpr std::string_view kSealStart = "\n# The CRC-32 of all above, as compiled: ";

// The last line of compiled assembly, which shows whether anyone has edited it since.
std::string SealOf(std::string_view text) {
  Checksum checksum;
  checksum.Add(text);
  return fmt::format("{}{:08x}\n", kSealStart, checksum.crc32);
}

bool IsAsCompiled(std::string_view text) {
  const size_t seal = text.rfind(kSealStart);
  // Release 0.1 wrote no seal.
  if (seal == std::string_view::npos) return text.rfind(kCompiledHeading, 0) == 0;
  return text.substr(seal) == SealOf(text.substr(0, seal));
}

fs::path OutputPath(const CommandLine& line, const std::string& extension) {
  fs::path path =
      line.Text("output").value_or(fs::path(*line.operand).replace_extension(extension));
  std::error_code missing;
  for (const std::string& input : {*line.operand, line.Text("chip").value_or("")}) {
    if (!fs::equivalent(path, input, missing)) continue;
    throw InputError(path, "is the input too; name another output with -o");
  }
  return path;
}

std::string ContentsToReplace(const fs::path& path, uint64_t limit_bytes) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) ? ReadInputFile(path, limit_bytes) : "";
}

[[noreturn]] void RefuseToReplace(const fs::path& path, std::string_view cause) {
  throw InputError(path, fmt::format("{}, and is kept; move it, or name another with -o", cause));
}

}  // namespace

fs::path OutOption(const CommandLine& line) { return line.Text("out").value_or("out"); }

std::vector<fs::path> InputsOf(const CommandLine& line, const Scenario& scenario) {
  std::vector<fs::path> files = {*line.operand, scenario.program, scenario.chip.text};
  files.insert(files.end(), scenario.more_sources.begin(), scenario.more_sources.end());
  for (const FirmwareSpec& spec : scenario.firmware) {
    files.insert(files.end(), spec.sources.begin(), spec.sources.end());
  }
  for (const char* option : {"chip", "input", "table", "trace"}) {
    for (const std::string& value : line.All(option)) {
      files.insert(files.end(), {value, value.substr(value.find('=') + 1)});
    }
  }
  for (const auto& [name, source] : scenario.inputs) files.emplace_back(source.Origin());
  for (const ExpectedResult& expected : scenario.expect.results) {
    if (expected.values) files.emplace_back(expected.values->Origin());
  }
  return files;
}

OutputFolder HoldFolder(const fs::path& path, const std::string& command,
                        std::vector<fs::path> inputs) {
  const auto recognise = [command](const fs::path& folder) {
    return UnlistedFilesOf(command, folder);
  };
  return {path, {command, std::move(inputs), recognise}};
}

void WriteElfOutput(const CommandLine& line, std::string_view elf) {
  const fs::path path = OutputPath(line, ".elf");
  const std::string before = ContentsToReplace(path, kMaxElfBytes);
  // Even under -o, since it could be a source that the operand includes.
  if (!before.empty() && before.rfind("\177ELF", 0) != 0) RefuseToReplace(path, "is no ELF");
  if (!before.empty() && !line.Has("output") && before.find(kNoteSection) == std::string::npos) {
    RefuseToReplace(path, "was not built with tpuvp");
  }
  WriteOutputFile(path, elf);
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) {
    // QEMU runs only what is executable.
    fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add, ignored);
  }
}

void WriteAssemblyOutput(const CommandLine& line, std::string text) {
  const fs::path path = OutputPath(line, ".s");
  const std::string before = ContentsToReplace(path, kMaxAssemblyBytes);
  if (!before.empty() && !IsAsCompiled(before)) RefuseToReplace(path, "is not as tpuvp wrote it");
  text += SealOf(text);
  WriteOutputFile(path, text);
}

}  // namespace tpuvp
