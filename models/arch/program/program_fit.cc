#include "models/arch/program/program_fit.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/chip/chip_values.h"
#include "models/arch/isa/memory_map.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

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

uint64_t BaseOf(MemorySpace space, const ProgramImage& program) {
  return space == MemorySpace::kScalar ? program.ScalarBase() : WindowOf(space).base;
}

void CheckTensorFits(const TensorDeclaration& tensor, const ProgramImage& program, const Mesh& mesh,
                     const ChipConfig& chip) {
  const Shape shape = mesh.ShardShape(tensor);
  if (ElementCount(shape) == 0) return;
  const std::optional<MemorySpace> space = SpaceOf(tensor.address);
  const std::string name = fmt::format("'{}', {} at {:#x},", tensor.name,
                                       TypeText(tensor.type, tensor.shape), tensor.address);
  if (!space && !IsOnHost(tensor.address)) throw InputError(name + " is in no memory");

  const uint64_t capacity_bytes = space ? CapacityBytes(*space, chip) : kHostBytes;
  const Shape strides = mesh.ShardStrides(tensor);
  Number first =
      static_cast<Number>(tensor.address) - (space ? BaseOf(*space, program) : kHostBase);
  Number end = first + BytesOf(tensor.type);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? first : end) += static_cast<Number>(strides[axis]) * (shape[axis] - 1);
  }
  if (first >= 0 && end <= capacity_bytes) return;
  throw InputError(fmt::format("{} does not fit the {} bytes of {}", name, capacity_bytes,
                               space ? WindowOf(*space).name : "host memory"));
}

}  // namespace

Mesh MeshOf(const Manifest& manifest, const Topology& topology) {
  CheckTopology(manifest, topology);
  return {manifest, topology.chip_count()};
}

Mesh CheckFit(const ProgramImage& program, const ChipConfig& chip, const Topology& topology,
              bool timing_only) {
  const Manifest& manifest = program.manifest;
  CheckRequirements(manifest, chip);
  Mesh mesh = MeshOf(manifest, topology);
  if (timing_only && !manifest.needs_values.empty()) {
    throw InputError("cannot run with --timing-only: " + manifest.needs_values);
  }
  for (const TensorDeclaration& tensor : manifest.tensors) {
    CheckTensorFits(mesh.StoredShard(tensor), program, mesh, chip);
  }
  return mesh;
}

void CheckSegmentsFit(const ProgramImage& program, const ChipConfig& chip) {
  for (const Segment& segment : program.segments) {
    const bool is_scalar = SpaceOf(segment.address) == MemorySpace::kScalar;
    const uint64_t size = is_scalar ? chip.scalar.memory_kib << 10 : chip.hbm.size_mib << 20;
    const uint64_t base = is_scalar ? program.ScalarBase() : kHbmBase;
    if (is_scalar && WindowAt(segment.address)->base != base) {
      throw InputError(
          fmt::format("has a segment at {:#x}, but its entry point puts scalar memory at {:#x}",
                      segment.address, base));
    }
    const uint64_t offset = segment.address - base;
    if (offset <= size && segment.size_bytes <= size - offset) continue;
    const uint64_t needed = offset + segment.size_bytes;
    throw InputError(fmt::format(
        "the program is too large: it needs {} bytes of {}, and {} has {}; use --set {}={}", needed,
        is_scalar ? "scalar memory" : "HBM", chip.name, size,
        is_scalar ? "scalar.memory_kib" : "hbm.size_mib",
        // Scalar memory also has to hold a stack.
        is_scalar ? ((needed >> 20) + 2) << 10 : (needed >> 20) + 1));
  }
}

}  // namespace tpuvp
