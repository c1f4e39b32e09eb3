#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/kernels/indexing/indexing_kernels.h"
#include "firmware/compiler/kernels/indexing/row_tiles.h"
#include "firmware/compiler/kernels/kernels.h"

namespace tpuvp::compiler {
namespace {

// Of the room for tiles. A staged table may have the rest.
constexpr int64_t kGatherIndexShare = 8;

// Whether to copy the whole table to VMEM first, so that rows which repeat leave HBM only once.
bool IsQuickerStaged(const Node& gather, int cores, Emitter& emitter) {
  const Machine& machine = emitter.machine();
  const Buffer& table = emitter.buffer(emitter.BufferOf(gather.operands[0]));
  if (table.space != MemorySpace::kHbm ||
      table.bytes > machine.tile_room_bytes - machine.tile_room_bytes / kGatherIndexShare) {
    return false;
  }
  const TensorType& result = gather.types[0];
  const int64_t row_bytes = result.shape[1] * BytesOf(result.element);
  const double bytes = 1.0 * result.bytes() / cores;
  const double issue = bytes / row_bytes * machine.indexed_row_cycles;
  const double read = machine.CopyCycles(table.space, bytes, row_bytes, table.bytes, cores);
  const MemorySpace result_space = emitter.buffer(emitter.BufferOf(gather.result())).space;
  const double write =
      machine.CopyCycles(result_space, bytes, result.bytes(), result.bytes(), cores);
  const double stage =
      machine.CopyCycles(table.space, table.bytes, table.bytes, table.bytes, cores);
  const double direct = result_space == table.space ? read + write : std::max(read, write);
  return stage + std::max(issue, write) < std::max(issue, direct);
}

}  // namespace

Kernel GatherKernel(const Node& gather, Emitter& emitter) {
  const Value source = gather.operands[0];
  const Value rows = gather.operands[1];
  const Shape& shape = gather.types[0].shape;
  const int64_t element_bytes = BytesOf(source.element());
  const int cores =
      CoresFor(emitter.buffer(emitter.BufferOf(gather.result())).space, emitter.machine());

  Block body;
  View table = WholeView(source, {}, emitter);
  const bool is_staged = IsQuickerStaged(gather, cores, emitter);
  if (is_staged) {
    const View staged = NewTile("table", source.type(), emitter);
    const Shape& extents = source.shape();
    body.push_back(
        {Copy{kLoadQueue, element_bytes, {extents.begin(), extents.end()}, table, 0, staged}});
    table = staged;
  }

  const int64_t words = rows.shape()[1];
  const int64_t index_bytes = words * BytesOf(rows.element());
  const int64_t piece = EvenPiece(
      shape[0], emitter.machine().tile_room_bytes / kGatherIndexShare / index_bytes, cores);
  PieceLoop pieces(emitter, shape[0], piece, cores);
  View indices = WholeView(rows, {pieces.start()}, emitter);
  if (emitter.buffer(indices.buffer).space != MemorySpace::kVmem) {
    const View tile = NewTile("indices", {rows.element(), {piece, words}}, emitter);
    pieces.body().push_back(
        {Copy{kLoadQueue, BytesOf(rows.element()), {pieces.extent(), words}, indices, 0, tile}});
    indices = tile;
  }
  // A row may run over several positions of the table.
  const int64_t last_start = source.shape()[0] - shape[1] / source.shape()[1];
  pieces.body().push_back({IndexedCopy{
      IndexedCopy::Direction::kGather, kLoadQueue, table, last_start + 1,
      WholeView(gather.result(), {pieces.start()}, emitter), pieces.extent(),
      shape[1] * element_bytes, indices, words == 1 ? ElementType::kU32 : ElementType::kU64}});
  body.push_back(pieces.Finish());

  return {fmt::format("gather {} rows of {} bytes{}", shape[0], shape[1] * element_bytes,
                      is_staged ? " from VMEM" : ""),
          std::move(body), cores};
}

}  // namespace tpuvp::compiler
