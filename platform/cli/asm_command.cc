#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/run/elf_builder.h"

namespace tpuvp {
namespace {

int Assemble(const CommandLine& line) {
  Scenario scenario;
  ApplySharedOptions(line, scenario);
  WriteElfOutput(line, BuildElf(*line.operand, scenario.defines));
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
