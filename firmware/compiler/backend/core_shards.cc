#include "firmware/compiler/backend/core_shards.h"

#include <algorithm>

#include "firmware/compiler/ir/tile/walk.h"
#include "models/arch/chip/chip_config.h"
#include "models/arch/chip/topology.h"
#include "support/arithmetic.h"
#include "support/shape.h"

namespace tpuvp::compiler {
namespace {

constexpr int64_t kCoreAlignmentBytes = 512;

bool IsInSharedMemory(const Buffer& buffer) {
  return buffer.space == MemorySpace::kHbm || buffer.space == MemorySpace::kCmem;
}

// Only copies reach the shared memories. `distances` are by buffer, from core 0's to core 1's.
void MoveToOwnBuffers(Block& block, const std::vector<int64_t>& distances) {
  const auto move = [&](View& view, const Expr& core) {
    view.offset = view.offset + core * distances[view.buffer];
  };
  for (Statement& statement : block) {
    for (Block* inner : BlocksOf(statement)) MoveToOwnBuffers(*inner, distances);
    if (auto* copy = std::get_if<Copy>(&statement.what)) {
      if (copy->source) move(*copy->source, kCoreIndex);
      move(copy->destination, copy->peer.Is(kThisCore) ? Expr(kCoreIndex) : (copy->peer - 1) & 1);
    } else if (auto* rows = std::get_if<IndexedCopy>(&statement.what)) {
      for (View* view : {&rows->table, &rows->list, &rows->indices}) move(*view, kCoreIndex);
    }
  }
}

}  // namespace

Machine MachineOfShard(const Manifest& manifest, const ChipConfig& chip, const Topology& topology) {
  if (ElementCount({manifest.mesh.begin(), manifest.mesh.end()}) <= topology.chip_count())
    return Machine(chip);
  ChipConfig core = chip;
  core.hbm.bandwidth_gb_s /= chip.core.count;
  core.cmem.size_mib /= chip.core.count;
  core.core.count = 1;
  return Machine(core);
}

std::optional<Shortage> PlaceBuffersOfEachCore(Program& program, const BytesBySpace& capacity) {
  std::vector<int64_t> distances;
  BytesBySpace permanent_bytes{};
  for (Buffer& buffer : program.buffers) {
    buffer.live_at_start |= buffer.live_at_end;
    const bool is_tensor = IsInSharedMemory(buffer) && buffer.live_at_start &&
                           buffer.contents.empty() && !buffer.weights;
    buffer.bytes += distances.emplace_back(is_tensor ? buffer.bytes : 0);
    if (buffer.live_at_start)
      permanent_bytes[static_cast<size_t>(buffer.space)] +=
          RoundUp(buffer.bytes, kCoreAlignmentBytes);
  }
  BytesBySpace room = capacity;
  for (const MemorySpace shared : {MemorySpace::kHbm, MemorySpace::kCmem}) {
    const auto space = static_cast<size_t>(shared);
    room[space] -= std::max<int64_t>(capacity[space] - permanent_bytes[space], 0) / 2;
  }
  if (std::optional<Shortage> shortage = PlaceBuffers(program, room)) {
    const auto space = static_cast<size_t>(shortage->space);
    if (room[space] < capacity[space])
      shortage->needed_bytes += shortage->needed_bytes - permanent_bytes[space];
    return shortage;
  }
  BytesBySpace ends = permanent_bytes;
  for (const Buffer& buffer : program.buffers) {
    int64_t& end = ends[static_cast<size_t>(buffer.space)];
    end = std::max(end, RoundUp(buffer.offset + buffer.bytes, kCoreAlignmentBytes));
  }
  for (size_t id = 0; id < program.buffers.size(); ++id) {
    Buffer& buffer = program.buffers[id];
    const auto space = static_cast<size_t>(buffer.space);
    if (IsInSharedMemory(buffer) && !buffer.live_at_start)
      distances[id] = buffer.second_copy_distance = ends[space] - permanent_bytes[space];
  }
  MoveToOwnBuffers(program.body, distances);
  return std::nullopt;
}

}  // namespace tpuvp::compiler
