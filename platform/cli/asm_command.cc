#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/run/elf_builder.h"

namespace tpuvp {
namespace {

int Assemble(const CommandLine& line) {
  Scenario scenario;
  ApplySharedOptions(line, scenario);
  WriteElfOutput(line, BuildElf(*line.operand, scenario.defines, line.more_operands));
  return 0;
}

}  // namespace

Subcommand AsmCommand() {
  return {"asm",
          "FILE...",
          "Build an ELF from assembly (.s), or from C, C++ and .S files",
          R"(
  tpuvp asm kernel.s -o kernel.elf
  tpuvp asm main.c kernel.cc -D ROWS=512
)",
          {{"output,o", "FILE", "The ELF to write (default: FILE with .elf)"}, kSymbolOption},
          Assemble};
}

}  // namespace tpuvp
