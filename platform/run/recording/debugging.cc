#include "platform/run/recording/debugging.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/sdk/sdk_folder.h"
#include "platform/analysis/firmware_profile/callgrind_text.h"
#include "platform/analysis/firmware_profile/lcov_text.h"
#include "support/output_file.h"

namespace tpuvp {
namespace {

constexpr char kCommandLog[] = "commands.log";
constexpr char kGdbElf[] = "gdb.elf";
constexpr char kProfileFile[] = "callgrind.out";
constexpr char kCoverageFile[] = "coverage.info";

// An ELF that was built earlier still names the nominal folder.
bool NamesNominalSdk(const ProgramImage& program) {
  return std::any_of(program.file_paths.begin(), program.file_paths.end(),
                     [](const std::string& path) { return path.rfind(kNominalSdkFolder, 0) == 0; });
}

}  // namespace

std::optional<std::string> DebuggedSdkFolder(const DebugOptions& options,
                                             const OutputFolder& folder) {
  if (!options.gdb_port) return std::nullopt;
  return std::filesystem::absolute(folder.drafts() / "sdk");
}

Debugging::Debugging(const DebugOptions& options, const LoadedProgram& program)
    : options_(options), program_(program) {
  if (options.gdb_port) {
    const std::optional<GdbHandover> handover =
        options.can_restart ? TakeGdbHandover() : std::nullopt;
    handover ? gdb_.emplace(*handover) : gdb_.emplace(*options.gdb_port);
  }
  if (options.profile || options.coverage) {
    costs_.emplace(program.image, program.topology.chip_count() * program.chip.core.count);
  }
  if (options.log_commands || options.log_instructions) {
    log_.emplace(program.image, program.chip, options.log_instructions);
  }
}

void Debugging::Attach(SystemOptions& options) {
  if (gdb_) gdb_->Attach(options);
  if (log_) options.observers.push_back(&*log_);
  if (costs_) options.observers.push_back(&*costs_);
}

std::vector<std::string> Debugging::Files() const {
  std::vector<std::string> files;
  if (log_) files.emplace_back(kCommandLog);
  if (gdb_) files.emplace_back(kGdbElf);
  return files;
}

std::vector<std::string> Debugging::CostFiles() const {
  std::vector<std::string> files;
  if (options_.profile) files.emplace_back(kProfileFile);
  if (options_.coverage) files.emplace_back(kCoverageFile);
  return files;
}

void Debugging::Begin(OutputFolder& folder, const System& system) {
  drafts_ = folder.drafts();
  if (log_) log_->Open(folder.drafts() / kCommandLog, [&system] { return system.now(); });
  if (!gdb_) return;
  WriteOutputFile(folder.drafts() / kGdbElf, program_.elf);
  folder.RemoveOlder();
  const std::string elf = folder.Publish({kGdbElf}).front();
  const std::string sdk = DebuggedSdkFolder(options_, folder).value();
  WriteSdk(sdk);
  if (gdb_->connected()) return;
  fmt::print(stderr,
             "waiting for GDB on 127.0.0.1:{0}; connect with\n"
             "  gdb-multiarch {1} -ex 'target remote 127.0.0.1:{0}'{2}\n",
             gdb_->port(), elf,
             NamesNominalSdk(program_.image)
                 ? fmt::format(" -ex 'set substitute-path {} \"{}\"'", kNominalSdkFolder, sdk)
                 : "");
}

RunState Debugging::Run(System& system, const RunLimits& limits) {
  if (!gdb_) return system.Run(limits);
  return gdb_->Run(
      {system, program_.chip, program_.topology.chip_count(), program_.image, options_.can_restart},
      limits);
}

void Debugging::Finish(Cycle end) {
  if (log_) log_->Finish(end);
  if (!costs_) return;
  const std::deque<CodeCosts>& costs = costs_->Finish(end);
  if (options_.profile) WriteOutputFile(drafts_ / kProfileFile, CallgrindText(costs));
  if (options_.coverage) WriteOutputFile(drafts_ / kCoverageFile, LcovText(costs));
}

}  // namespace tpuvp
