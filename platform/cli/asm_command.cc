#include "platform/cli/shared_options.h"
#include "platform/run/elf_builder.h"
#include "support/output_file.h"

namespace tpuvp {
namespace {

int Assemble(const CommandLine& line) {
  Scenario scenario;
  ApplySharedOptions(line, scenario);
  const std::string output = OutputPath(line, ".elf");
  WriteOutputFile(output, BuildElf(*line.operand, scenario.defines));
  std::error_code ignored;
  if (std::filesystem::is_regular_file(output, ignored)) {
    // QEMU runs only what is executable.
    std::filesystem::permissions(output, std::filesystem::perms::owner_exec,
                                 std::filesystem::perm_options::add, ignored);
  }
  return 0;
}

}  // namespace

Subcommand AsmCommand() {
  return {"asm",
          "FILE",
          "Build an ELF from assembly (.s) or C (.c)",
          R"(
  tpuvp asm kernel.s -o kernel.elf
  tpuvp asm kernel.c -D ROWS=512
)",
          {{"output,o", "FILE", "The ELF to write (default: FILE with .elf)"}, kSymbolOption},
          Assemble};
}

}  // namespace tpuvp
