#include "firmware/compiler/backend/capacity.h"

#include <fmt/core.h>

#include <tuple>

#include "firmware/compiler/ir/tile/walk.h"
#include "models/arch/chip/chip_config.h"

namespace tpuvp::compiler {
namespace {

// Code and descriptors have the rest of scalar memory.
constexpr int64_t kScalarBufferShare = 8;

std::string SizeText(double bytes) {
  if (bytes >= 1 << 30) return fmt::format("{:.2f} GiB", bytes / (1 << 30));
  return bytes >= 1 << 20 ? fmt::format("{:.2f} MiB", bytes / (1 << 20))
                          : fmt::format("{:.2f} KiB", bytes / (1 << 10));
}

// Of the first operation that uses the largest buffer of a space.
int LineOfLargest(MemorySpace space, const Program& program, const Graph& graph) {
  int64_t largest = 0;
  uint64_t region_id = 0;
  ForEachStatement(program.body, [&](const Statement& statement) {
    const auto* kernel = std::get_if<Kernel>(&statement.what);
    if (kernel == nullptr) return;
    for (const BufferUse& use : BufferUsesOf(statement)) {
      const Buffer& buffer = program.buffers[use.buffer];
      if (buffer.space != space || buffer.bytes <= largest) continue;
      largest = buffer.bytes;
      region_id = kernel->region_id;
    }
  });
  for (const RegionDeclaration& region : program.manifest.regions) {
    if (region.id != region_id) continue;
    for (const Origin& origin : graph.origins) {
      if (std::tie(origin.name, origin.kind, origin.source) ==
          std::tie(region.name, region.kind, region.source)) {
        return origin.line;
      }
    }
  }
  return graph.origins.empty() ? 1 : graph.origins.front().line;
}

}  // namespace

BytesBySpace CapacityOf(const ChipConfig& chip) {
  return {(chip.scalar.memory_kib << 10) / kScalarBufferShare, chip.vmem.size_kib << 10,
          chip.cmem.size_mib << 20, chip.hbm.size_mib << 20};
}

InputError DoesNotFit(const Shortage& shortage, const Program& program, const Graph& graph,
                      const ChipConfig& chip) {
  constexpr std::string_view kRemedies[] = {
      "raise scalar.memory_kib", "raise vmem.size_kib", "raise cmem.size_mib",
      "make it smaller, shard it over more chips, or raise hbm.size_mib"};
  const auto space = static_cast<size_t>(shortage.space);
  return {graph.file, LineOfLargest(shortage.space, program, graph),
          fmt::format("the model's buffers need at least {} of {}, and this chip has {} for them; "
                      "the largest is used here; {}",
                      SizeText(shortage.needed_bytes), WindowOf(shortage.space).name,
                      SizeText(CapacityOf(chip)[space]), kRemedies[space])};
}

}  // namespace tpuvp::compiler
