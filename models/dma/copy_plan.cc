#include "models/dma/copy_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "models/kernel/failure.h"

namespace tpuvp {
namespace {

// Holds any sum of a descriptor's products.
__extension__ using Wide = __int128;

// One end of a copy, before any check.
struct Rows {
  std::string_view role;
  uint64_t address;
  uint64_t row_bytes;
  StridedBytes shape;
};

[[noreturn]] void RefuseAddress(const std::string& text) {
  throw Fault("bad copy: " + text, FaultCause::kAddress);
}

void CheckSize(const Rows& rows, std::string_view memory, uint64_t size_bytes) {
  Wide count = 1;
  for (int axis = 0; axis < rows.shape.rank; ++axis) {
    count *= rows.shape.count[axis];
    if (count > kMaxCopyRows) throw BadCopy(fmt::format("it has over {} rows", kMaxCopyRows));
  }
  if (count * rows.row_bytes > size_bytes) {
    RefuseAddress(fmt::format("its {} bytes are out of range of {}, which holds {}",
                              count * rows.row_bytes, memory, size_bytes));
  }
}

MemorySpace SpaceHolding(const Rows& rows, const MemorySizes& sizes) {
  const std::optional<MemorySpace> space = SpaceOf(rows.address);
  if (!space) {
    RefuseAddress(
        fmt::format("its {} {:#x} is out of range of every memory", rows.role, rows.address));
  }
  if (sizes[static_cast<size_t>(*space)] == 0) {
    RefuseAddress(fmt::format("its {} {:#x} is in {}, which this chip does not have", rows.role,
                              rows.address, WindowOf(*space).name));
  }
  return *space;
}

void CheckRange(const Rows& rows, std::string_view memory, uint64_t base, uint64_t size_bytes) {
  Wide first = rows.address;
  Wide last = first + rows.row_bytes - 1;
  for (int axis = 0; axis < rows.shape.rank; ++axis) {
    const Wide reach = Wide{rows.shape.count[axis] - 1} * rows.shape.stride[axis];
    (reach < 0 ? first : last) += reach;
  }
  const uint64_t memory_last = base + size_bytes - 1;
  if (first < base || last > memory_last) {
    RefuseAddress(fmt::format("its {}, {:#x} to {:#x}, is out of range of {} ({:#x} to {:#x})",
                              rows.role, first, last, memory, base, memory_last));
  }
}

CopyEnd Locate(const Rows& rows, MemorySpace space, const MemorySizes& sizes) {
  const MemoryWindow& window = *WindowAt(rows.address);
  CheckRange(rows, window.name, window.base, sizes[static_cast<size_t>(space)]);
  StridedBytes bytes = rows.shape;
  bytes.offset = static_cast<int64_t>(rows.address - window.base);
  bytes.row_bytes = static_cast<int64_t>(rows.row_bytes);
  return {space, bytes.Joined()};
}

bool IsEmpty(const Rows& rows) {
  const auto counts = rows.shape.count.begin();
  return rows.row_bytes == 0 || std::count(counts, counts + rows.shape.rank, 0) != 0;
}

CopyEnd LocateDestination(const Rows& written, const MemorySizes& sizes) {
  const MemorySpace space = SpaceHolding(written, sizes);
  CheckSize(written, WindowOf(space).name, sizes[static_cast<size_t>(space)]);
  return Locate(written, space, sizes);
}

// What a copy reads, and what it writes.
std::pair<Rows, Rows> EndsOf(const DmaDescriptor& descriptor) {
  if (descriptor.rank > kDmaAxes) {
    throw BadCopy(fmt::format("its rank is {}, and the most is {}", descriptor.rank, kDmaAxes));
  }
  std::pair<Rows, Rows> ends{{"source", descriptor.source, descriptor.row_bytes},
                             {"destination", descriptor.destination, descriptor.row_bytes}};
  auto& [read, written] = ends;
  read.shape.rank = written.shape.rank = static_cast<int>(descriptor.rank);
  for (int axis = 0; axis < read.shape.rank; ++axis) {
    read.shape.count[axis] = UnpaddedCount(descriptor, axis);
    read.shape.stride[axis] = descriptor.source_stride[axis];
    read.address +=
        descriptor.pad_before[axis] * static_cast<uint64_t>(descriptor.source_stride[axis]);
    written.shape.count[axis] = descriptor.count[axis];
    written.shape.stride[axis] = descriptor.destination_stride[axis];
  }
  return ends;
}

}  // namespace

bool CopyPlan::EndsInterleave() const {
  if (source.empty() || source.space != destination.space) return false;
  const auto [source_first, source_end] = source.bytes.Hull();
  const auto [destination_first, destination_end] = destination.bytes.Hull();
  return source_first < destination_end && destination_first < source_end;
}

CopyEnd PlanRows(const NamedRows& rows, const MemorySizes& sizes) {
  const Rows end{rows.role, rows.address, rows.row_bytes, {0, 0, 1, {rows.count}, {rows.stride}}};
  return IsEmpty(end) ? CopyEnd{} : Locate(end, SpaceHolding(end, sizes), sizes);
}

std::optional<HostCopyPlan> PlanHostCopy(const DmaDescriptor& descriptor,
                                         const MemorySizes& sizes) {
  // Only padding can put `source` outside the memory that is read.
  const bool is_padded =
      std::any_of(std::begin(descriptor.pad_before), std::end(descriptor.pad_before),
                  [](uint32_t rows) { return rows != 0; });
  if (!is_padded && !IsOnHost(descriptor.source) && !IsOnHost(descriptor.destination)) return {};
  const auto [read, written] = EndsOf(descriptor);
  const bool from_host = IsOnHost(read.address) && !IsEmpty(read);
  HostCopyPlan plan{IsOnHost(written.address)};
  if (IsEmpty(written) || (!from_host && !plan.to_host)) return {};
  if (from_host && plan.to_host) throw BadCopy("both its ends are in host memory");

  if (from_host) {
    plan.on_chip.destination = LocateDestination(written, sizes);
  } else {
    CheckSize(written, "one copy to the host", kMaxHostCopyBytes);
    if (!IsEmpty(read)) plan.on_chip.source = Locate(read, SpaceHolding(read, sizes), sizes);
  }
  CheckRange(from_host ? read : written, "host memory", kHostBase, kHostBytes);
  plan.bytes = written.shape.rows() * static_cast<int64_t>(written.row_bytes);
  return plan;
}

CopyPlan PlanCopy(const DmaDescriptor& descriptor, const MemorySizes& sizes) {
  const auto [read, written] = EndsOf(descriptor);
  CopyPlan plan;
  if (IsEmpty(written)) return plan;
  plan.destination = LocateDestination(written, sizes);
  if (!IsEmpty(read)) plan.source = Locate(read, SpaceHolding(read, sizes), sizes);
  if (plan.bytes() > kMaxInterleavedCopyBytes && plan.EndsInterleave()) {
    throw BadCopy(fmt::format("its source and destination interleave, and it moves over {} bytes",
                              kMaxInterleavedCopyBytes));
  }
  return plan;
}

}  // namespace tpuvp
