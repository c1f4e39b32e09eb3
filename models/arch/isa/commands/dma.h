#pragma once

#include <cstdint>

#include "models/arch/isa/command_info.h"

namespace tpuvp {

inline constexpr int kDmaAxes = 4;

// Copies rows of `row_bytes` contiguous bytes, repeated over `rank` axes; axis 0 varies fastest.
struct DmaDescriptor {
  uint64_t source;
  uint64_t destination;
  uint64_t row_bytes;
  // Whose memory `destination` is in. Another core's scalar memory cannot be written.
  uint32_t peer;
  // Gets 1 on this core when the copy ends; for another chip, when its last byte has left.
  uint16_t done_semaphore;
  // Gets 1 on the peer when the last byte has landed.
  uint16_t arrival_semaphore;
  uint32_t rank;
  // Four bytes, repeated from the start of each padding row.
  uint32_t fill;
  uint32_t count[kDmaAxes];
  // The first and last positions of an axis can be padding: those rows get `fill` and read nothing.
  // `source` is still the address that position 0 would have. Padding alone makes a plain fill.
  uint32_t pad_before[kDmaAxes];
  uint32_t pad_after[kDmaAxes];
  int64_t source_stride[kDmaAxes];
  int64_t destination_stride[kDmaAxes];
};
static_assert(sizeof(DmaDescriptor) == 152);

// clang-format off
inline constexpr DescriptorField kDmaFields[] = {
    TPUVP_FIELD(DmaDescriptor, source, kAddress, "The first row, or where it would be if it is padding"),
    TPUVP_FIELD(DmaDescriptor, destination, kAddress, "The first row, in the peer's memory"),
    TPUVP_FIELD(DmaDescriptor, row_bytes, kUnsigned, "Contiguous bytes in a row"),
    TPUVP_FIELD(DmaDescriptor, peer, kUnsigned, "0 for this core, else 1 + the other core's mhartid"),
    TPUVP_FIELD(DmaDescriptor, done_semaphore, kUnsigned, "Gets 1 here when the copy ends; for another chip, when its last byte has left"),
    TPUVP_FIELD(DmaDescriptor, arrival_semaphore, kUnsigned, "Gets 1 on the peer when the last byte has landed"),
    TPUVP_FIELD(DmaDescriptor, rank, kUnsigned, "Axes over which the row repeats; axis 0 varies fastest"),
    TPUVP_FIELD(DmaDescriptor, fill, kUnsigned, "Four bytes, repeated from the start of each padding row"),
    TPUVP_FIELD(DmaDescriptor, count, kUnsigned, "Positions along each axis, padding included"),
    TPUVP_FIELD(DmaDescriptor, pad_before, kUnsigned, "First positions of each axis that get the fill and read nothing"),
    TPUVP_FIELD(DmaDescriptor, pad_after, kUnsigned, "Last positions of each axis that get the fill and read nothing"),
    TPUVP_FIELD(DmaDescriptor, source_stride, kSigned, "Bytes from one position to the next"),
    TPUVP_FIELD(DmaDescriptor, destination_stride, kSigned, "Bytes from one position to the next"),
};
// clang-format on

FootprintFunction AppendDmaFootprints;
DescribeFunction DescribeDma;

inline constexpr CommandInfo kDmaCommand = {EntryKind{2},
                                            "tpu.dma",
                                            "Queue a copy on a DMA queue",
                                            LayoutOf<DmaDescriptor>("dma", kDmaFields),
                                            AppendDmaFootprints,
                                            DescribeDma};

}  // namespace tpuvp
