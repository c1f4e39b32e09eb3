#include "platform/run/debugging.h"

#include <fmt/core.h>

#include "support/output_file.h"

namespace tpuvp {
namespace {

constexpr char kCommandLog[] = "commands.log";
constexpr char kGdbElf[] = "gdb.elf";

}  // namespace

Debugging::Debugging(const DebugOptions& options, const LoadedProgram& program)
    : program_(program) {
  if (options.gdb_port) gdb_.emplace(*options.gdb_port);
  if (options.log_commands || options.log_instructions) {
    log_.emplace(program.image, program.chip, options.log_instructions);
  }
}

void Debugging::Attach(SystemOptions& options) {
  if (gdb_) gdb_->Attach(options);
  if (log_) options.observers.push_back(&*log_);
}

std::vector<std::string> Debugging::Files() const {
  std::vector<std::string> files;
  if (log_) files.emplace_back(kCommandLog);
  if (gdb_) files.emplace_back(kGdbElf);
  return files;
}

void Debugging::Begin(OutputFolder& folder, const System& system) {
  if (log_) log_->Open(folder.drafts() / kCommandLog, [&system] { return system.now(); });
  if (!gdb_) return;
  WriteOutputFile(folder.drafts() / kGdbElf, program_.elf);
  folder.RemoveOlder();
  const std::string elf = folder.Publish({kGdbElf}).front();
  fmt::print(stderr,
             "waiting for GDB on 127.0.0.1:{0}; connect with\n"
             "  gdb-multiarch {1} -ex 'target remote 127.0.0.1:{0}'\n",
             gdb_->port(), elf);
}

RunState Debugging::Run(System& system, const RunLimits& limits) {
  if (!gdb_) return system.Run(limits);
  return gdb_->Run({system, program_.chip, program_.topology.chip_count(), program_.image}, limits);
}

void Debugging::Finish(Cycle end) {
  if (log_) log_->Finish(end);
}

}  // namespace tpuvp
