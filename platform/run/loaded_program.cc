#include "platform/run/loaded_program.h"

#include "firmware/compiler/frontends/model_file.h"
#include "firmware/compiler/passes.h"
#include "firmware/elf/elf_reader.h"
#include "models/arch/program/program_fit.h"
#include "platform/analysis/report/reported_chip.h"
#include "platform/run/arguments.h"
#include "platform/run/elf_builder.h"
#include "support/input_error.h"
#include "support/with_place.h"

namespace tpuvp {
namespace {

Topology WireTopology(const PlacedText& shape, const ChipConfig& chip) {
  return WithPlace(shape.place, [&] { return Topology(ParseShape(shape.text), chip.ici); });
}

std::string ElfOf(const Scenario& scenario, const std::vector<std::string>& input_options,
                  const ChipConfig& chip, const Topology& topology, const std::string& sdk_folder) {
  const std::string& path = scenario.program;
  if (!compiler::FormatOf(path) || !scenario.more_sources.empty()) {
    if (!scenario.dump_patterns.empty()) {
      throw InputError(path, "is not a model, so it takes no --dump; declare dumps in its source");
    }
    return BuildElf(path, scenario.defines, scenario.more_sources, sdk_folder);
  }
  const auto given_shapes = [&](const std::vector<std::string>& names) {
    return ShapesOfArgumentFiles(names, scenario, input_options);
  };
  compiler::Graph graph = compiler::ReadModel(
      path, chip, topology,
      {scenario.dump_patterns, scenario.defines, scenario.timing_only, given_shapes});
  return compiler::CompileGraph(std::move(graph), chip, topology).Assemble(path + ".s");
}

}  // namespace

ChipsAsked ResolveTarget(const Scenario& scenario) {
  const ChipConfig chip =
      ResolveChipOrReport(scenario.chip.text, scenario.settings, scenario.chip.place).config;
  if (scenario.topology) return {chip, WireTopology(*scenario.topology, chip)};
  const std::string& file = scenario.chip.text;
  return {chip,
          IsReportFile(file) ? WireTopology({ReportedTopology(file), file}, chip) : Topology()};
}

LoadedProgram LoadProgram(const Scenario& scenario, const std::vector<std::string>& input_options,
                          const std::optional<std::string>& debugged_sdk) {
  const ChipsAsked target = ResolveTarget(scenario);
  const ChipConfig& chip = target.chip;
  Topology topology = target.topology;
  std::string elf =
      ElfOf(scenario, input_options, chip, topology, debugged_sdk.value_or(kNominalSdkFolder));
  ProgramImage program = ReadElf(elf, scenario.program);
  const Manifest& manifest = program.manifest;
  if (!scenario.topology && !manifest.topology.empty()) {
    topology = WireTopology({FormatShape(manifest.topology), scenario.program}, chip);
  }
  const Mesh mesh = WithPlace(
      scenario.program, [&] { return CheckFit(program, chip, topology, scenario.timing_only); });
  return {chip, topology, std::move(program), mesh, debugged_sdk ? std::move(elf) : ""};
}

}  // namespace tpuvp
