#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "firmware/compiler/frontends/model_file.h"
#include "firmware/compiler/frontends/stablehlo/reader.h"
#include "firmware/compiler/kernels/machine.h"
#include "firmware/compiler/passes/fusion/fuse.h"
#include "models/arch/chip/chip_loader.h"

namespace tpuvp::compiler {

// A StableHLO function, taken as far as its fusions.
struct FusedModel {
  // `body` defines %r, of the type `result`, from the arguments.
  FusedModel(const std::string& arguments, const std::string& body, const std::string& result,
             const std::vector<std::string>& settings = {})
      : chip(LoadChip("v5e", settings)),
        graph(
            ReadStablehlo(fmt::format("func.func @main({0}) -> {2} {{\n{1}\nreturn %r : {2}\n}}\n",
                                      arguments, body, result),
                          "test.mlir", LimitsOf(chip, 1))) {}

  std::vector<const Step*> Kernels() const {
    std::vector<const Step*> kernels;
    for (const Step& step : sequence.steps) {
      if (step.kind == Step::Kind::kFusion) kernels.push_back(&step);
    }
    return kernels;
  }

  const ChipConfig chip;
  const Graph graph;
  const Machine machine{chip};
  const ScalarValues scalars{graph.body};
  const Sequence sequence = Fuse(graph, scalars, FusionPolicyFor(machine));
};

}  // namespace tpuvp::compiler
