#include "models/arch/isa/commands/dma.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/arch/isa/descriptor_text.h"

namespace tpuvp {

void AppendDmaFootprints(const CommandOperands& command, const VectorShape& /*shape*/,
                         std::vector<Footprint>& out) {
  const auto d = command.Read<DmaDescriptor>();
  if (d.rank > kDmaAxes) return;
  uint64_t first_read = d.source;
  for (uint32_t axis = 0; axis < d.rank; ++axis) {
    first_read += d.pad_before[axis] * static_cast<uint64_t>(d.source_stride[axis]);
  }
  ByteSetBuilder source(first_read, d.row_bytes);
  ByteSetBuilder destination(d.destination, d.row_bytes);
  for (uint32_t axis = 0; axis < d.rank; ++axis) {
    const uint64_t count = d.count[axis];
    const uint64_t padding = uint64_t{d.pad_before[axis]} + d.pad_after[axis];
    source.Repeat(count - std::min(padding, count), d.source_stride[axis]);
    destination.Repeat(count, d.destination_stride[axis]);
  }
  AppendFootprint(source, {}, out);
  AppendFootprint(destination, {{}, /*is_write=*/true, /*is_indexed=*/false, d.peer}, out);
}

std::string DescribeDma(const CommandOperands& command) {
  const auto d = command.Read<DmaDescriptor>();
  std::string text = fmt::format(
      "dma source={:#x} destination={:#x} row_bytes={} count=[{}]{}", d.source, d.destination,
      d.row_bytes, fmt::join(d.count, d.count + std::min<uint32_t>(d.rank, kDmaAxes), ","),
      PeerText(d.peer));
  if (d.done_semaphore != kNoSemaphore) text += fmt::format(" done={}", d.done_semaphore);
  if (d.arrival_semaphore != kNoSemaphore) text += fmt::format(" arrival={}", d.arrival_semaphore);
  return text;
}

}  // namespace tpuvp
