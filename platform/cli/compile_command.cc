#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/compile.h"
#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/run/loaded_program.h"
#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

compiler::Pass PassNamed(const std::string& name) {
  const std::vector<std::string_view> names(std::begin(compiler::kPassNames),
                                            std::end(compiler::kPassNames));
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    throw InputError("--print",
                     fmt::format("no pass is named '{}'; expected {}", name, Alternatives(names)));
  }
  return static_cast<compiler::Pass>(found - names.begin());
}

int Compile(const CommandLine& line) {
  Scenario scenario;
  ApplySharedOptions(line, scenario);
  const std::optional<std::string> pass = line.Text("print");
  const compiler::CompileOptions options = {PassNamed(pass.value_or("assembly")),
                                            scenario.dump_patterns, scenario.defines};
  const auto [chip, topology] = ResolveTarget(scenario);
  const std::string text = compiler::CompileFile(*line.operand, chip, topology, options);
  if (pass && !line.Has("output")) {
    fmt::print("{}", text);
  } else {
    WriteAssemblyOutput(line, text);
  }
  return 0;
}

}  // namespace

Subcommand CompileCommand() {
  return {
      "compile",
      "MODEL",
      "Compile a model (.mlir), layer table (.csv) or transformer (.json) to assembly",
      R"(
  tpuvp compile model.mlir -o model.s --chip v5p
  tpuvp compile model.mlir --print fusions
)",
      {{"output,o", "FILE", "The file to write (default: MODEL with .s)"},
       kChipOption,
       kTopologyOption,
       kSetOption,
       {"define,D", "NAME=VALUE", "A setting of a transformer's workload", true},
       kDumpOption,
       {"print", "PASS",
        "Print the output of graph, fusions, tiles, buffers, semaphores, registers or assembly"}},
      Compile};
}

}  // namespace tpuvp
