#include <fmt/core.h>

#include "firmware/elf/disassembler.h"
#include "platform/cli/shared_options.h"
#include "platform/cli/subcommand.h"
#include "platform/run/elf_builder.h"

namespace tpuvp {

Subcommand DisasmCommand() {
  return {"disasm",
          "FILE",
          "List a program's declarations, instructions and descriptors",
          R"(
  tpuvp disasm kernel.elf
  tpuvp disasm kernel.c
)",
          {kSymbolOption},
          [](const CommandLine& line) {
            Scenario scenario;
            ApplySharedOptions(line, scenario);
            fmt::print("{}", Disassemble(BuildElf(*line.operand, scenario.defines), *line.operand));
            return 0;
          }};
}

}  // namespace tpuvp
