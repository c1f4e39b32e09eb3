#include "platform/run/loaded_program.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/assembler/assembler.h"
#include "firmware/compiler/compile.h"
#include "firmware/elf/elf_reader.h"
#include "models/arch/chip_values.h"
#include "models/arch/input_error.h"
#include "models/arch/memory_map.h"
#include "platform/io/with_place.h"
#include "platform/report/reported_chip.h"
#include "platform/run/elf_builder.h"

namespace tpuvp {
namespace {

Topology WireTopology(const PlacedText& shape, const ChipConfig& chip) {
  return WithPlace(shape.place, [&] { return Topology(ParseShape(shape.text), chip.ici); });
}

std::vector<int> PaddedToTorusAxes(std::vector<int> shape) {
  shape.resize(std::max<size_t>(shape.size(), kTorusAxes), 1);
  return shape;
}

void CheckTopology(const Manifest& manifest, const Topology& topology) {
  if (manifest.topology.empty() ||
      PaddedToTorusAxes(manifest.topology) == PaddedToTorusAxes(topology.shape())) {
    return;
  }
  throw InputError(fmt::format("was built for the topology {}, not {}",
                               FormatShape(manifest.topology), FormatShape(topology.shape())));
}

void CheckRequirements(const Manifest& manifest, const ChipConfig& chip) {
  ChipConfig wanted = chip;
  for (const auto& [key, value] : manifest.requirements) Apply({key, value, "it requires"}, wanted);
  const std::vector<ChipValue> given = ValuesOf(chip);
  std::string mismatches;
  size_t index = 0;
  for (const ChipValue& need : ValuesOf(wanted)) {
    const ChipValue& have = given[index++];
    if (need.value == have.value) continue;
    mismatches +=
        fmt::format("\n  it needs {} = {}, not {}", need.key, need.ToText(), have.ToText());
  }
  if (mismatches.empty()) return;
  throw InputError(fmt::format(
      "was built for another chip than this {}; rebuild it, or choose the chip with --chip and "
      "--set:{}",
      chip.name, mismatches));
}

uint64_t CapacityBytes(MemorySpace space, const ChipConfig& chip) {
  switch (space) {
    case MemorySpace::kScalar:
      return chip.scalar.memory_kib << 10;
    case MemorySpace::kVmem:
      return chip.vmem.size_kib << 10;
    case MemorySpace::kCmem:
      return chip.cmem.size_mib << 20;
    case MemorySpace::kHbm:
      return chip.hbm.size_mib << 20;
  }
  return 0;
}

void CheckTensorFits(const TensorDeclaration& tensor, const Mesh& mesh, const ChipConfig& chip) {
  const Shape shape = mesh.ShardShape(tensor);
  if (ElementCount(shape) == 0) return;
  const std::optional<MemorySpace> space = SpaceOf(tensor.address);
  const std::string name = fmt::format("'{}', {} at {:#x},", tensor.name,
                                       TypeText(tensor.type, tensor.shape), tensor.address);
  if (!space) throw InputError(name + " is in no memory");

  const MemoryWindow& window = WindowOf(*space);
  const Shape strides = mesh.ShardStrides(tensor);
  Number first = tensor.address - window.base;
  Number end = first + BytesOf(tensor.type);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? first : end) += static_cast<Number>(strides[axis]) * (shape[axis] - 1);
  }
  if (first >= 0 && end <= CapacityBytes(*space, chip)) return;
  throw InputError(fmt::format("{} does not fit the {} bytes of {}", name,
                               CapacityBytes(*space, chip), window.name));
}

std::string ElfOf(const Scenario& scenario, const ChipConfig& chip, const Topology& topology) {
  const std::string& path = scenario.firmware;
  if (!compiler::FormatOf(path)) {
    if (!scenario.dump_patterns.empty()) {
      throw InputError(path, "is not a model, so it takes no --dump; declare dumps in its source");
    }
    return BuildElf(path, scenario.defines);
  }
  if (!scenario.defines.empty()) throw InputError(path, "is a model, so it takes no defines");
  const compiler::CompileOptions options = {compiler::Pass::kAssembly, scenario.dump_patterns};
  return Assemble(compiler::CompileFile(path, chip, topology, options), path + ".s");
}

}  // namespace

ChipsAsked ResolveTarget(const Scenario& scenario) {
  const ChipConfig chip =
      ResolveChipOrReport(scenario.chip.text, scenario.settings, scenario.chip.place).config;
  return {chip, scenario.topology ? WireTopology(*scenario.topology, chip) : Topology()};
}

LoadedProgram LoadProgram(const Scenario& scenario, bool keep_elf) {
  const ChipsAsked target = ResolveTarget(scenario);
  const ChipConfig& chip = target.chip;
  Topology topology = target.topology;
  std::string elf = ElfOf(scenario, chip, topology);
  ProgramImage program = ReadElf(elf, scenario.firmware);
  const Manifest& manifest = program.manifest;
  if (!scenario.topology && !manifest.topology.empty()) {
    topology = WireTopology({FormatShape(manifest.topology), scenario.firmware}, chip);
  }
  return WithPlace(scenario.firmware, [&] {
    CheckRequirements(manifest, chip);
    CheckTopology(manifest, topology);
    if (scenario.timing_only && !manifest.needs_values.empty()) {
      throw InputError("cannot run with --timing-only: " + manifest.needs_values);
    }
    const Mesh mesh(manifest, topology.chip_count());
    for (const TensorDeclaration& tensor : manifest.tensors) CheckTensorFits(tensor, mesh, chip);
    return LoadedProgram{chip, topology, std::move(program), mesh, keep_elf ? std::move(elf) : ""};
  });
}

}  // namespace tpuvp
