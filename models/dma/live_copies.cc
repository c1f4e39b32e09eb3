#include "models/dma/live_copies.h"

#include <algorithm>

namespace tpuvp {
namespace {

// Calls visit(offset, bytes, is_marked) for each stretch of marks that are all 0, or all not.
template <typename Visit>
void ForEachStretch(const uint8_t* marks, uint64_t bytes, Visit visit) {
  for (const uint8_t* first = marks; first != marks + bytes;) {
    const bool is_marked = *first != 0;
    const uint8_t* end =
        std::find_if(first, marks + bytes, [=](uint8_t mark) { return (mark != 0) != is_marked; });
    visit(first - marks, end - first, is_marked);
    first = end;
  }
}

}  // namespace

LiveCopies::Hull LiveCopies::Reaching(uint64_t address, uint64_t row_bytes,
                                      const StridedBytes& shape) {
  uint64_t bytes = row_bytes;
  for (int axis = 0; axis < shape.rank; ++axis) bytes *= shape.count[axis];
  if (bytes == 0) return {};
  const auto [before, after] = shape.Hull();
  return {address + before, address + after + row_bytes, bytes, SpaceOf(address).value()};
}

LiveCopies::Hull LiveCopies::SourceOf(const DmaDescriptor& descriptor) {
  StridedBytes shape{0, 0, static_cast<int>(descriptor.rank)};
  uint64_t address = descriptor.source;
  for (int axis = 0; axis < shape.rank; ++axis) {
    shape.count[axis] = UnpaddedCount(descriptor, axis);
    shape.stride[axis] = descriptor.source_stride[axis];
    address += descriptor.pad_before[axis] * static_cast<uint64_t>(shape.stride[axis]);
  }
  return Reaching(address, descriptor.row_bytes, shape);
}

LiveCopies::Hull LiveCopies::DestinationOf(const DmaDescriptor& descriptor) {
  StridedBytes shape{0, 0, static_cast<int>(descriptor.rank)};
  std::copy_n(descriptor.count, shape.rank, shape.count.begin());
  std::copy_n(descriptor.destination_stride, shape.rank, shape.stride.begin());
  return Reaching(descriptor.destination, descriptor.row_bytes, shape);
}

void LiveCopies::Copy(const DmaDescriptor& descriptor, uint64_t region, int destination_core) {
  const Hull to = DestinationOf(descriptor);
  const StreamRange whole{0, static_cast<int64_t>(to.bytes)};
  if (to.bytes == 0) return;
  if (to.space == MemorySpace::kScalar) return CopyToScalarMemory(descriptor, whole.bytes, region);
  std::vector<uint8_t> marked = Gather(descriptor, whole);
  if (!marked.empty()) return Scatter(descriptor, whole, marked, destination_core);

  KnownBytes& known = memories_.KnownIn(to.space, destination_core);
  if (!known.AnyNear(to.first, to.end)) return;
  ByteSetBuilder rows(descriptor.destination, descriptor.row_bytes);
  for (uint32_t axis = 0; axis < descriptor.rank; ++axis) {
    rows.Repeat(descriptor.count[axis], descriptor.destination_stride[axis]);
  }
  if (ByteSet set; rows.Build(set)) known.Forget(set);
}

std::vector<uint8_t> LiveCopies::Gather(const DmaDescriptor& descriptor, StreamRange range) {
  const Hull to = DestinationOf(descriptor);
  if (to.bytes == 0 || !budget_.AdmitsResult(to.first, to.end, to.bytes)) return {};
  const Hull from = SourceOf(descriptor);
  if (from.bytes != 0 && from.space != MemorySpace::kScalar &&
      !memories_.KnownIn(from.space, place_.core).AnyNear(from.first, from.end)) {
    return {};
  }
  if (range.offset + range.bytes == static_cast<int64_t>(to.bytes)) budget_.Spend(to.bytes);
  return Marked(descriptor, range);
}

std::vector<uint8_t> LiveCopies::Marked(const DmaDescriptor& descriptor, StreamRange range) {
  const MemorySpace space = SourceOf(descriptor).space;
  RowMemory values;
  RowMemory marks;
  if (space == MemorySpace::kScalar) {
    values.transport = [this](uint64_t address, uint8_t* row, uint64_t bytes) {
      scalar_memory_.Immediate(MemoryAccess::kRead, address, row, bytes);
    };
    marks.transport = [this](uint64_t address, uint8_t* row, uint64_t bytes) {
      missing_.ReadMarks(address, row, bytes);
      std::for_each(row, row + bytes, [](uint8_t& mark) { mark ^= 1; });
    };
  } else {
    const KnownBytes& known = memories_.KnownIn(space, place_.core);
    values.transport = [&known](uint64_t address, uint8_t* row, uint64_t bytes) {
      known.Read(address, row, bytes);
    };
    marks.transport = [&known](uint64_t address, uint8_t* row, uint64_t bytes) {
      known.ReadMarks(address, row, bytes);
    };
  }
  std::vector<uint8_t> marked(2 * range.bytes);
  GatherRows(descriptor, range, values, marked.data());
  DmaDescriptor with_known_padding = descriptor;
  with_known_padding.fill = UINT32_MAX;
  GatherRows(with_known_padding, range, marks, marked.data() + range.bytes);
  return marked;
}

void LiveCopies::Scatter(const DmaDescriptor& descriptor, StreamRange range,
                         std::vector<uint8_t>& marked, int destination_core) {
  const Hull to = DestinationOf(descriptor);
  if (to.bytes == 0) return;
  KnownBytes& known = memories_.KnownIn(to.space, destination_core);
  if (marked.empty()) {
    if (!known.AnyNear(to.first, to.end)) return;
    return VisitRows(descriptor, range, /*of_source=*/false,
                     [&known](uint64_t address, uint64_t bytes) {
                       known.Forget({address, bytes});
                     });
  }
  RowMemory memory;
  memory.transport = [&](uint64_t address, const uint8_t* row, uint64_t row_bytes) {
    ForEachStretch(row + range.bytes, row_bytes, [&](uint64_t at, uint64_t bytes, bool is_known) {
      is_known ? known.Write(address + at, row + at, bytes, budget_.memory_bytes())
               : known.Forget({address + at, bytes});
    });
  };
  ScatterRows(descriptor, range, marked.data(), memory);
}

void LiveCopies::CopyToScalarMemory(const DmaDescriptor& descriptor, int64_t bytes,
                                    uint64_t region) {
  const bool are_indices = place_.run->steering.BringsOnlyIndices(region);
  std::vector<uint8_t> marked = Marked(descriptor, {0, bytes});
  RowMemory memory;
  memory.transport = [&](uint64_t address, uint8_t* row, uint64_t row_bytes) {
    scalar_memory_.Immediate(MemoryAccess::kWrite, address, row, row_bytes);
    ForEachStretch(row + bytes, row_bytes, [&](uint64_t at, uint64_t count, bool is_known) {
      assumed_indices_ = assumed_indices_ || (are_indices && !is_known);
      is_known || are_indices ? missing_.Forget({address + at, count})
                              : missing_.Write(address + at, row + at, count);
    });
  };
  ScatterRows(descriptor, {0, bytes}, marked.data(), memory);
}

bool LiveCopies::ReadVmem(uint64_t address, std::vector<uint8_t>& bytes) const {
  const KnownBytes& known = memories_.KnownIn(MemorySpace::kVmem, place_.core);
  known.Read(address, bytes.data(), bytes.size());
  return known.HasAll({address, bytes.size()});
}

void LiveCopies::ForgetResultsOf(const Command& command) {
  std::vector<Footprint> footprints;
  AppendFootprints(command, {}, footprints);
  for (const Footprint& footprint : footprints) {
    if (!footprint.is_write) continue;
    memories_.KnownIn(SpaceOf(footprint.bytes.address).value(), place_.core)
        .Forget(footprint.bytes);
  }
}

void LiveCopies::Reset() {
  budget_.Renew();
  missing_ = {};
}

}  // namespace tpuvp
