#pragma once

#include <cstdint>

#include "models/arch/isa/command_info.h"

namespace tpuvp {

// Copies rows, in order, between a list and the places in a table that indices name. A gather gives
// zeros for an index that is out of range, and a scatter drops that row.
struct IndexedCopyDescriptor {
  uint64_t table;
  uint64_t list;
  uint64_t row_bytes;
  int64_t index_stride;
  int64_t list_stride;
  uint64_t index_count;
  uint32_t indices;
  uint32_t count;
  ElementType index_type;
  uint8_t reserved[7];
};
static_assert(sizeof(IndexedCopyDescriptor) == 64);

// clang-format off
inline constexpr DescriptorField kIndexedCopyFields[] = {
    TPUVP_FIELD(IndexedCopyDescriptor, table, kAddress, "The row of index 0, in VMEM, CMEM or HBM"),
    TPUVP_FIELD(IndexedCopyDescriptor, list, kAddress, "The list's first row, in VMEM, CMEM or HBM"),
    TPUVP_FIELD(IndexedCopyDescriptor, row_bytes, kUnsigned, "Contiguous bytes in a row"),
    TPUVP_FIELD(IndexedCopyDescriptor, index_stride, kSigned, "Bytes in the table for each step of the index"),
    TPUVP_FIELD(IndexedCopyDescriptor, list_stride, kSigned, "Bytes from one row of the list to the next"),
    TPUVP_FIELD(IndexedCopyDescriptor, index_count, kUnsigned, "Unsigned indices from this one up are out of range"),
    TPUVP_FIELD(IndexedCopyDescriptor, indices, kAddress, "One for each row of the list, contiguous in VMEM"),
    TPUVP_FIELD(IndexedCopyDescriptor, count, kUnsigned, "Rows of the list"),
    TPUVP_FIELD(IndexedCopyDescriptor, index_type, kType, "i32, u32, i64 or u64"),
};
// clang-format on

FootprintFunction AppendGatherFootprints;
FootprintFunction AppendScatterFootprints;

inline constexpr CommandInfo kGatherCommand = {
    EntryKind{8}, "tpu.gather", "Queue a copy of a table's indexed rows to a list",
    LayoutOf<IndexedCopyDescriptor>("gather", kIndexedCopyFields), AppendGatherFootprints};

inline constexpr CommandInfo kScatterCommand = {
    EntryKind{9}, "tpu.scatter", "Queue a copy of a list to a table's indexed rows",
    LayoutOf<IndexedCopyDescriptor>("scatter", kIndexedCopyFields), AppendScatterFootprints};

}  // namespace tpuvp
