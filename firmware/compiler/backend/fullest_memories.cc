#include "firmware/compiler/backend/fullest_memories.h"

#include <algorithm>
#include <climits>
#include <map>

#include "firmware/compiler/backend/buffers.h"
#include "firmware/compiler/ir/tile/walk.h"

namespace tpuvp::compiler {
namespace {

// By buffer: its tensor's name, or else that of the first region to use it.
std::vector<std::string> HolderNames(const Program& program) {
  std::vector<std::string> names(program.buffers.size());
  const auto name = [&](BufferId id, const std::string& text) {
    if (names[id].empty()) names[id] = text;
  };
  for (size_t i = 0; i < program.tensor_buffers.size(); ++i) {
    name(program.tensor_buffers[i], program.manifest.tensors[i].name);
  }
  std::map<uint64_t, const RegionDeclaration*> regions;
  for (const RegionDeclaration& region : program.manifest.regions) regions[region.id] = &region;
  ForEachStatement(program.body, [&](const Statement& statement) {
    const auto* kernel = std::get_if<Kernel>(&statement.what);
    if (kernel == nullptr || regions.count(kernel->region_id) == 0) return;
    for (const BufferUse& use : BufferUsesOf(statement)) {
      name(use.buffer, regions.at(kernel->region_id)->name);
    }
  });
  return names;
}

std::string HolderKind(const Buffer& buffer, LiveRange uses) {
  if (!buffer.contents.empty() || buffer.weights) return "constants";
  if (buffer.live_at_start) return "arguments";
  if (buffer.live_at_end) return "results";
  return uses.first == uses.last && buffer.space == MemorySpace::kVmem ? "tiles" : "intermediates";
}

LiveRange HeldSteps(const Buffer& buffer, LiveRange uses) {
  const bool is_permanent = buffer.live_at_start || !buffer.contents.empty();
  if (is_permanent || (buffer.live_at_end && !uses.used())) return {0, INT_MAX - 1};
  return {uses.first, buffer.live_at_end ? INT_MAX - 1 : uses.last};
}

int FullestStep(MemorySpace space, const Program& program, const std::vector<LiveRange>& uses) {
  std::map<int, int64_t> changes;
  for (size_t id = 0; id < uses.size(); ++id) {
    const Buffer& buffer = program.buffers[id];
    const LiveRange held = HeldSteps(buffer, uses[id]);
    if (buffer.space != space || !held.used()) continue;
    changes[held.first] += buffer.bytes;
    changes[held.last + 1] -= buffer.bytes;
  }
  int fullest = 0;
  int64_t most_bytes = 0;
  int64_t bytes = 0;
  for (const auto& [step, change] : changes) {
    bytes += change;
    if (bytes <= most_bytes) continue;
    most_bytes = bytes;
    fullest = step;
  }
  return fullest;
}

}  // namespace

std::vector<MemoryHolder> FullestMemories(const Program& program) {
  const std::vector<LiveRange> uses = UsesOfBuffers(program);
  const std::vector<std::string> names = HolderNames(program);
  std::vector<MemoryHolder> all;
  for (const MemorySpace space : {MemorySpace::kVmem, MemorySpace::kCmem, MemorySpace::kHbm}) {
    const int step = FullestStep(space, program, uses);
    std::vector<MemoryHolder> holders;
    for (size_t id = 0; id < uses.size(); ++id) {
      const Buffer& buffer = program.buffers[id];
      const LiveRange held = HeldSteps(buffer, uses[id]);
      if (buffer.space == space && buffer.bytes > 0 && held.first <= step && step <= held.last) {
        holders.push_back({space, HolderKind(buffer, uses[id]), names[id], buffer.bytes});
      }
    }
    for (MemoryHolder& holder : LargestFirst(holders)) all.push_back(std::move(holder));
  }
  return all;
}

}  // namespace tpuvp::compiler
