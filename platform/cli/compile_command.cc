#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/frontends/model_file.h"
#include "firmware/compiler/passes.h"
#include "platform/cli/outputs.h"
#include "platform/cli/shared_options.h"
#include "platform/run/loaded_program.h"
#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

void RequirePass(const std::string& name) {
  const std::vector<std::string_view> names = compiler::PassNames();
  if (std::find(names.begin(), names.end(), name) != names.end()) return;
  throw InputError("--print",
                   fmt::format("no pass is named '{}'; expected {}", name, Alternatives(names)));
}

int Compile(const CommandLine& line) {
  Scenario scenario;
  ApplySharedOptions(line, scenario);
  const std::optional<std::string> pass = line.Text("print");
  if (pass) RequirePass(*pass);
  const auto [chip, topology] = ResolveTarget(scenario);
  compiler::Graph graph = compiler::ReadModel(*line.operand, chip, topology,
                                              {scenario.dump_patterns, scenario.defines});
  const std::string text =
      compiler::PrintPass(pass.value_or("assembly"), std::move(graph), chip, topology);
  if (pass && !line.Has("output")) {
    fmt::print("{}", text);
  } else {
    WriteAssemblyOutput(line, text);
  }
  return 0;
}

}  // namespace

Subcommand CompileCommand() {
  return {"compile",
          "MODEL",
          "Compile a model (.mlir, .onnx, .json) or layer table (.csv) to assembly",
          R"(
  tpuvp compile model.mlir -o model.s --chip v5p
  tpuvp compile model.mlir --print fusions
)",
          {{"output,o", "FILE", "The file to write (default: MODEL with .s)"},
           kChipOption,
           kTopologyOption,
           kSetOption,
           {"define,D", "NAME=VALUE", "A transformer's workload; an ONNX model's type or size",
            /*repeats=*/true},
           kDumpOption,
           {"print", "PASS",
            "Print what a pass makes: graph, fusions, placement, tiles, assembly or another"}},
          Compile};
}

}  // namespace tpuvp
