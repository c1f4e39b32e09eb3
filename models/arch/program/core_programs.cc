#include "models/arch/program/core_programs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "models/arch/isa/memory_map.h"
#include "models/arch/program/mesh.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

const TensorDeclaration* TensorNamed(const Manifest& manifest, const TensorDeclaration& like) {
  for (const TensorDeclaration& tensor : manifest.tensors) {
    if (tensor.name == like.name && tensor.role == like.role) return &tensor;
  }
  return nullptr;
}

void CheckDeclaresAlike(const Manifest& program, const Manifest& other) {
  const auto layout = [](const TensorDeclaration& tensor) {
    return std::tie(tensor.type, tensor.shape, tensor.address, tensor.strides, tensor.sharding);
  };
  for (const TensorDeclaration& tensor : other.tensors) {
    const TensorDeclaration* known = TensorNamed(program, tensor);
    if (known != nullptr && layout(*known) == layout(tensor)) continue;
    throw InputError(
        fmt::format("declares '{}' at {:#x}, and the scenario's program {}; declare the same "
                    "tensors in the same order, as in one header",
                    tensor.name, tensor.address,
                    known == nullptr ? "has no such tensor"
                                     : fmt::format("has another, at {:#x}", known->address)));
  }
}

// The host writes and reads the program's tensors whatever a core runs.
void CheckLeavesRoom(const Manifest& program, const ProgramImage& other, const Mesh& mesh) {
  for (const TensorDeclaration& tensor : program.tensors) {
    if (TensorNamed(other.manifest, tensor) != nullptr) continue;
    const AddressRange range = mesh.ShardRange(tensor);
    const auto overlaps = [&](const Segment& segment) {
      return segment.address < range.end && range.first < segment.address + segment.size_bytes;
    };
    const bool is_unmapped = SpaceOf(tensor.address) == MemorySpace::kScalar &&
                             WindowAt(tensor.address)->base != other.ScalarBase();
    if (!is_unmapped && std::none_of(other.segments.begin(), other.segments.end(), overlaps))
      continue;
    throw InputError(
        fmt::format("has no room at {:#x} for '{}' of the scenario's program; declare the same "
                    "tensors in the same order, as in one header",
                    tensor.address, tensor.name));
  }
}

void CheckHbmContentsAgree(const std::vector<const Segment*>& segments) {
  for (size_t first = 0; first < segments.size(); ++first) {
    for (size_t second = 0; second < first; ++second) {
      const Segment& a = *segments[first];
      const Segment& b = *segments[second];
      const uint64_t begin = std::max(a.address, b.address);
      const uint64_t end = std::min(a.address + a.bytes.size(), b.address + b.bytes.size());
      if (begin >= end) continue;
      const uint8_t* bytes = &a.bytes[begin - a.address];
      if (std::equal(bytes, bytes + (end - begin), &b.bytes[begin - b.address])) continue;
      throw InputError(fmt::format(
          "puts other constants in HBM from {:#x} than another program on its chip", begin));
    }
  }
}

void AddRegions(Manifest& program, const Manifest& other) {
  for (const RegionDeclaration& region : other.regions) {
    const auto known =
        std::find_if(program.regions.begin(), program.regions.end(),
                     [&](const RegionDeclaration& each) { return each.id == region.id; });
    if (known == program.regions.end()) {
      program.regions.push_back(region);
    } else if (known->name != region.name) {
      throw InputError(fmt::format("calls region {} '{}', and another program calls it '{}'",
                                   region.id, region.name, known->name));
    }
  }
}

}  // namespace

void RunInPlace(ProgramImage& program, ProgramImage other, const std::vector<Peer>& cores,
                int core_count, int cores_per_chip) {
  const int chip_count = core_count / cores_per_chip;
  CheckDeclaresAlike(program.manifest, other.manifest);
  CheckLeavesRoom(program.manifest, other, Mesh(program.manifest, chip_count));
  AddRegions(program.manifest, other.manifest);
  if (program.manifest.needs_values.empty())
    program.manifest.needs_values = other.manifest.needs_values;
  program.others.push_back(std::move(other));
  program.program_of_core.resize(core_count);
  for (const Peer core : cores) {
    if (std::exchange(program.program_of_core[core - 1], program.others.size()) == 0) continue;
    throw InputError(fmt::format("chip {} core {} already has other firmware",
                                 (core - 1) / cores_per_chip, (core - 1) % cores_per_chip));
  }
  std::set<std::vector<const Segment*>> mixtures;
  for (int chip = 0; chip < chip_count; ++chip)
    mixtures.insert(HbmSegmentsOf(program, chip, cores_per_chip));
  for (const std::vector<const Segment*>& segments : mixtures) CheckHbmContentsAgree(segments);
}

std::vector<const Segment*> HbmSegmentsOf(const ProgramImage& program, int chip,
                                          int cores_per_chip) {
  std::vector<const Segment*> segments;
  for (int core = 0; core < cores_per_chip; ++core) {
    for (const Segment& segment : program.On(PeerOf(chip, core, cores_per_chip)).segments) {
      const bool is_new = std::find(segments.begin(), segments.end(), &segment) == segments.end();
      if (is_new && SpaceOf(segment.address) == MemorySpace::kHbm) segments.push_back(&segment);
    }
  }
  return segments;
}

}  // namespace tpuvp
