#include "platform/run/loaded_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>

#include "firmware/compiler/frontends/model_file.h"
#include "firmware/compiler/passes.h"
#include "firmware/elf/elf_reader.h"
#include "models/arch/program/core_programs.h"
#include "models/arch/program/program_fit.h"
#include "platform/analysis/report/reported_chip.h"
#include "platform/run/arguments.h"
#include "platform/run/elf_builder.h"
#include "platform/run/tensors/npy.h"
#include "platform/run/tensors/npy_header.h"
#include "support/input_error.h"
#include "support/with_place.h"

namespace tpuvp {
namespace {

Topology WireTopology(const PlacedText& shape, const ChipConfig& chip) {
  return WithPlace(shape.place, [&] { return Topology(ParseShape(shape.text), chip.ici); });
}

// The arguments whose files hold one integer each, as defines.
Defines IntegerScalars(const std::vector<TensorDeclaration>& arguments, const Scenario& scenario,
                       const std::vector<std::string>& input_options) {
  const auto sources = BindArguments(arguments, scenario, input_options);
  Defines scalars;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto* file = sources[i] ? std::get_if<TensorSource::File>(&sources[i]->values) : nullptr;
    if (file == nullptr || !arguments[i].shape.empty()) continue;
    std::ifstream stream(file->path, std::ios::binary);
    const char kind = ReadNpyHeader(stream, file->path).kind;
    if (kind != 'i' && kind != 'u') continue;
    const Tensor value = ReadNpy(file->path, ElementType::kI64, {}, "'" + arguments[i].name + "'");
    scalars.emplace_back(arguments[i].name, std::to_string(static_cast<int64_t>(value.At(0))));
  }
  return scalars;
}

// An ONNX model's shapes may follow those of its input files. If that is not enough, it is compiled
// for the values of its integer scalars, which is how exporters pass sizes.
compiler::Graph GraphOf(const Scenario& scenario, const std::vector<std::string>& input_options,
                        const ChipConfig& chip, const Topology& topology) {
  std::vector<TensorDeclaration> arguments;
  compiler::ModelOptions options{scenario.dump_patterns, scenario.defines, scenario.timing_only};
  options.given_shapes = [&](const std::vector<std::string>& names) {
    std::vector<std::optional<Shape>> shapes =
        ShapesOfArgumentFiles(names, scenario, input_options);
    arguments.clear();
    for (size_t i = 0; i < names.size(); ++i) {
      arguments.push_back(
          {TensorRole::kArgument, names[i], ElementType::kF32, shapes[i].value_or(Shape())});
    }
    return shapes;
  };
  try {
    return compiler::ReadModel(scenario.program, chip, topology, options);
  } catch (const InputError&) {
    const Defines scalars =
        arguments.empty() ? Defines() : IntegerScalars(arguments, scenario, input_options);
    if (scalars.empty()) throw;
    options.defines.insert(options.defines.begin(), scalars.begin(), scalars.end());
  }
  return compiler::ReadModel(scenario.program, chip, topology, options);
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
  compiler::Graph graph = GraphOf(scenario, input_options, chip, topology);
  return compiler::CompileGraph(std::move(graph), chip, topology).Assemble(path);
}

std::set<int64_t> Chosen(std::vector<int64_t> numbers, int64_t count, std::string_view what) {
  if (numbers.empty()) {
    numbers.resize(count);
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  std::set<int64_t> chosen(numbers.begin(), numbers.end());
  if (*chosen.rbegin() < count) return chosen;
  throw InputError(
      fmt::format("there is no {} {}; the last is {}", what, *chosen.rbegin(), count - 1));
}

void AddFirmware(const FirmwareSpec& spec, const Scenario& scenario, const ChipConfig& chip,
                 const Topology& topology, ProgramImage& program) {
  const int cores_per_chip = static_cast<int>(chip.core.count);
  std::vector<Peer> cores;
  WithPlace(spec.place, [&] {
    for (const int64_t each_chip : Chosen(spec.chips, topology.chip_count(), "chip")) {
      for (const int64_t core : Chosen(spec.cores, cores_per_chip, "core")) {
        cores.push_back(PeerOf(each_chip, core, cores_per_chip));
      }
    }
  });
  Defines defines = spec.defines;
  for (const auto& define : scenario.defines) {
    const auto same_name = [&](const auto& own) { return own.first == define.first; };
    if (std::none_of(spec.defines.begin(), spec.defines.end(), same_name))
      defines.push_back(define);
  }
  const std::string& path = spec.sources.front();
  ProgramImage other =
      ReadElf(BuildElf(path, defines, {spec.sources.begin() + 1, spec.sources.end()}), path);
  WithPlace(spec.place + ": " + path, [&] {
    CheckFit(other, chip, topology, scenario.timing_only);
    CheckSegmentsFit(other, chip);
    RunInPlace(program, std::move(other), cores, topology.chip_count() * cores_per_chip,
               cores_per_chip);
  });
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
  if (compiler::FormatOf(scenario.program)) program.model_file = scenario.program;
  const Manifest& manifest = program.manifest;
  if (!scenario.topology && !manifest.topology.empty()) {
    topology = WireTopology({FormatShape(manifest.topology), scenario.program}, chip);
  }
  const Mesh mesh = WithPlace(
      scenario.program, [&] { return CheckFit(program, chip, topology, scenario.timing_only); });
  for (const FirmwareSpec& spec : scenario.firmware)
    AddFirmware(spec, scenario, chip, topology, program);
  return {chip, topology, std::move(program), mesh, debugged_sdk ? std::move(elf) : ""};
}

}  // namespace tpuvp
