#include "models/dma/indexed_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "models/kernel/draw.h"
#include "models/memory/vmem_bounds.h"

namespace tpuvp {
namespace {

// No memory has more bytes.
constexpr uint64_t kMaxTableRows = uint64_t{1} << 40;

}  // namespace

IndexedCopy::IndexedCopy(const Command& command, const MemorySizes& sizes)
    : descriptor_(command.Read<IndexedCopyDescriptor>()), gathers_(command.Is(kGatherCommand)) {
  Check(sizes);
  const IndexedCopyDescriptor& d = descriptor_;
  if (d.count == 0) return;
  const CopyEnd list = PlanRows({"list", d.list, d.row_bytes, d.count, d.list_stride}, sizes);
  const CopyEnd table = PlanRows(
      {"table", d.table, d.row_bytes, static_cast<int64_t>(d.index_count), d.index_stride}, sizes);
  if (list.space == MemorySpace::kScalar || table.space == MemorySpace::kScalar) {
    throw BadCopy("its list and its table cannot be in scalar memory");
  }
  if (!list.empty() && d.count > sizes[static_cast<size_t>(list.space)] / d.row_bytes) {
    throw BadCopy(fmt::format("its list has more bytes than {} holds", WindowOf(list.space).name));
  }
  reach_ = gathers_ ? CopyPlan{table, list} : CopyPlan{list, table};
}

void IndexedCopy::Check(const MemorySizes& sizes) const {
  const IndexedCopyDescriptor& d = descriptor_;
  if (!IsKnown(d.index_type) || IsFloat(d.index_type) || BytesOf(d.index_type) < 4) {
    throw BadCopy("its index_type must be i32, u32, i64 or u64");
  }
  if (std::any_of(std::begin(d.reserved), std::end(d.reserved), [](int byte) { return byte; })) {
    throw BadCopy("its reserved bytes must be 0");
  }
  if (d.index_count > kMaxTableRows) {
    throw BadCopy(fmt::format("its index_count is over {}", kMaxTableRows));
  }
  const auto end = static_cast<int64_t>(d.indices + indices_bytes());
  const auto vmem_bytes = static_cast<int64_t>(sizes[static_cast<size_t>(MemorySpace::kVmem)]);
  if (d.count != 0 && !IsInVmem(d.indices, end, vmem_bytes)) {
    throw BadCopy("its array of indices " + OutsideVmemText(d.indices, end, vmem_bytes));
  }
}

CopyPlan IndexedCopy::Visiting(CopyPlan plan) const {
  CopyEnd& table = gathers_ ? plan.source : plan.destination;
  if (table.empty()) return plan;
  // Only its alignment matters, and the stride of a table of one row has not been checked.
  const int64_t stride = descriptor_.index_count > 1 ? descriptor_.index_stride : 0;
  table.bytes = {table.bytes.offset,
                 static_cast<int64_t>(descriptor_.row_bytes),
                 1,
                 {descriptor_.count},
                 {stride}};
  table.is_indexed = true;
  return plan;
}

std::vector<uint8_t> IndexedCopy::RandomIndices(uint64_t seed) const {
  const int index_bytes = BytesOf(descriptor_.index_type);
  std::vector<uint8_t> indices(indices_bytes());
  for (uint64_t row = 0; row < descriptor_.count; ++row) {
    const uint64_t index = KeyedBits(seed, 0, row) % std::max<uint64_t>(descriptor_.index_count, 1);
    std::memcpy(&indices[row * index_bytes], &index, index_bytes);
  }
  return indices;
}

void IndexedCopy::ForEachRow(const std::vector<uint8_t>& indices,
                             const std::function<void(const DmaDescriptor&)>& copy) const {
  const IndexedCopyDescriptor& d = descriptor_;
  const int index_bytes = BytesOf(d.index_type);
  for (uint64_t row = 0; row < d.count; ++row) {
    uint64_t index = 0;
    std::memcpy(&index, &indices[row * index_bytes], index_bytes);
    const uint64_t in_list = d.list + row * static_cast<uint64_t>(d.list_stride);
    const uint64_t in_table = d.table + index * static_cast<uint64_t>(d.index_stride);
    if (index < d.index_count) {
      copy(gathers_ ? DmaDescriptor{in_table, in_list, d.row_bytes}
                    : DmaDescriptor{in_list, in_table, d.row_bytes});
    } else if (gathers_) {
      DmaDescriptor zeros{0, in_list, d.row_bytes};
      zeros.rank = zeros.count[0] = zeros.pad_before[0] = 1;
      copy(zeros);
    }
  }
}

}  // namespace tpuvp
