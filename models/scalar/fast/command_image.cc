#include "models/scalar/fast/command_image.h"

#include <algorithm>
#include <cstddef>

#include "models/arch/isa/matmul_layout.h"
#include "models/arch/isa/units.h"
#include "models/arch/isa/vector_isa.h"
#include "models/scalar/fast/digest.h"

namespace tpuvp {
namespace {

// Repeats a field's bytes along an axis. Sums wrap only for a descriptor that its unit refuses.
void Stretch(AddressField& field, uint64_t count, int64_t stride) {
  int64_t& edge = stride < 0 ? field.first : field.end;
  edge = static_cast<int64_t>(edge + (count - 1) * stride);
}

AddressField RowsAt(size_t offset, size_t bytes, uint64_t row_bytes, uint64_t rows,
                    int64_t stride) {
  AddressField field{static_cast<uint32_t>(offset), static_cast<uint32_t>(bytes)};
  if (rows == 0 || row_bytes == 0) return field;
  field.end = static_cast<int64_t>(row_bytes);
  Stretch(field, rows, stride);
  return field;
}

uint64_t SizeOfMemory(MemorySpace space, const ChipConfig& chip) {
  const int64_t bytes[] = {chip.scalar.memory_kib << 10, chip.vmem.size_kib << 10,
                           chip.cmem.size_mib << 20, chip.hbm.size_mib << 20};
  return bytes[static_cast<size_t>(space)];
}

}  // namespace

std::optional<MemorySpace> AddressField::SpaceAt(uint64_t address, const ChipConfig& chip) const {
  const MemoryWindow* window = WindowAt(address + first);
  if (window == nullptr || address + end - window->base > SizeOfMemory(window->space, chip)) {
    return std::nullopt;
  }
  return window->space;
}

bool CommandImage::Fetch(uint64_t address, size_t offset, size_t bytes,
                         const ScalarMemory& memory) {
  if (address % sizeof(uint64_t) != 0 || !memory.Holds(address, bytes)) return false;
  memory.Read(address, &data_[offset], bytes);
  return true;
}

bool CommandImage::Load(EntryKind kind, uint64_t address, ScalarMemory& memory) {
  kind_ = kind;
  address_ = address;
  program_words_ = program_digest_ = 0;
  if (kind == kVectorCommand.kind) return LoadVector(memory);
  timed_bytes_ = bytes_ = CommandOf(kind).info.layout.bytes;
  if (kind != kMatmulRepeatCommand.kind) return Fetch(address, 0, bytes_, memory);

  bytes_ = sizeof(MatmulDescriptor);
  if (!Fetch(address, bytes_, sizeof(MatmulRepeatDescriptor), memory)) return false;
  address_ = Read<MatmulRepeatDescriptor>(bytes_).matmul;
  timed_bytes_ += bytes_;
  return Fetch(address_, 0, bytes_, memory);
}

bool CommandImage::LoadVector(ScalarMemory& memory) {
  constexpr uint8_t kHalt = VectorCode("v.halt");
  if (!Fetch(address_, 0, sizeof(VectorDescriptor), memory)) return false;
  const auto head = Read<VectorDescriptor>();
  if (head.operand_count > kMaxVectorOperands || head.parameter_count > kMaxVectorParameters) {
    return false;
  }
  timed_bytes_ = sizeof head + head.operand_count * sizeof(VectorOperand);
  bytes_ = timed_bytes_ + head.parameter_count * sizeof(uint32_t);

  Digest digest;
  uint64_t word = 0;
  do {
    const uint64_t next = head.program + program_words_++ * sizeof word;
    if (!memory.QuickLoad(next, word)) {
      if (!memory.Holds(next, sizeof word)) return false;
      word = memory.At<uint64_t>(next);
    }
    digest.Add(word);
  } while (DecodeVectorInstruction(word).code != kHalt && program_words_ < kMaxVectorInstructions);
  program_digest_ = digest.value();
  return Fetch(address_, 0, bytes_, memory);
}

const std::vector<AddressField>& CommandImage::FindAddresses() {
  addresses_.clear();
  if (kind_ == kDmaCommand.kind) {
    FindCopyAddresses();
  } else if (kind_ == kVectorCommand.kind) {
    FindVectorAddresses();
  } else if (kind_ == kMatmulCommand.kind || kind_ == kMatmulRepeatCommand.kind) {
    FindMatmulAddresses();
  } else if (kind_ == kGatherCommand.kind || kind_ == kScatterCommand.kind) {
    FindIndexedCopyAddresses();
  }
  return addresses_;
}

void CommandImage::FindCopyAddresses() {
  const auto copy = Read<DmaDescriptor>();
  const auto row_bytes = static_cast<int64_t>(copy.row_bytes);
  AddressField source{offsetof(DmaDescriptor, source), sizeof copy.source, 0, row_bytes};
  AddressField destination{offsetof(DmaDescriptor, destination), sizeof copy.source, 0, row_bytes};
  bool reads = row_bytes != 0;
  bool writes = reads;
  for (uint32_t axis = 0; axis < std::min<uint32_t>(copy.rank, kDmaAxes); ++axis) {
    const uint64_t count = copy.count[axis];
    const uint64_t padding = uint64_t{copy.pad_before[axis]} + copy.pad_after[axis];
    const uint64_t unread = copy.pad_before[axis] * static_cast<uint64_t>(copy.source_stride[axis]);
    source.first = static_cast<int64_t>(source.first + unread);
    source.end = static_cast<int64_t>(source.end + unread);
    Stretch(source, count - padding, copy.source_stride[axis]);
    Stretch(destination, count, copy.destination_stride[axis]);
    reads = reads && count > padding;
    writes = writes && count > 0;
    if (count > 1) source.row_bytes = destination.row_bytes = copy.row_bytes;
  }
  addresses_.push_back(reads ? source : AddressField{source.offset, source.bytes});
  addresses_.push_back(writes ? destination : AddressField{destination.offset, destination.bytes});
}

void CommandImage::FindIndexedCopyAddresses() {
  using Copy = IndexedCopyDescriptor;
  const auto copy = Read<Copy>();
  if (!IsKnown(copy.index_type)) return;
  const uint64_t index_bytes = BytesOf(copy.index_type);
  addresses_ = {
      RowsAt(offsetof(Copy, table), 8, copy.row_bytes, copy.index_count, copy.index_stride),
      RowsAt(offsetof(Copy, list), 8, copy.row_bytes, copy.count, copy.list_stride),
      RowsAt(offsetof(Copy, indices), 4, index_bytes, copy.count, index_bytes)};
  addresses_[0].row_bytes = addresses_[1].row_bytes = copy.row_bytes;
}

void CommandImage::FindMatmulAddresses() {
  const auto matmul = Read<MatmulDescriptor>();
  if (!IsKnown(matmul.lhs_type) || !IsKnown(matmul.rhs_type) || IsEmpty(matmul)) return;
  const auto repeat = kind_ == kMatmulRepeatCommand.kind ? Read<MatmulRepeatDescriptor>(bytes_)
                                                         : MatmulRepeatDescriptor{};
  const auto add = [&](uint32_t offset, const StoredMatrix& matrix, int32_t batch_stride) {
    addresses_.push_back({offset, sizeof matmul.acc, matrix.Begin() - matrix.address,
                          matrix.End() - matrix.address});
    Stretch(addresses_.back(), std::max(repeat.batch, 1U), batch_stride);
  };
  add(offsetof(MatmulDescriptor, acc), AccOf(matmul), repeat.acc_batch_stride);
  add(offsetof(MatmulDescriptor, lhs), LhsOf(matmul), repeat.lhs_batch_stride);
  add(offsetof(MatmulDescriptor, rhs), RhsOf(matmul), repeat.rhs_batch_stride);
}

void CommandImage::FindVectorAddresses() {
  const auto head = Read<VectorDescriptor>();
  const int rank = std::min<int>(head.rank, kVectorAxes);
  const bool is_empty = std::count(head.extent, head.extent + rank, 0) != 0;
  for (size_t offset = sizeof head; offset < timed_bytes_; offset += sizeof(VectorOperand)) {
    const auto operand = Read<VectorOperand>(offset);
    if (!IsKnown(operand.type)) continue;
    AddressField field =
        RowsAt(offset, sizeof operand.address, is_empty ? 0 : BytesOf(operand.type),
               std::max(operand.index_count, 1U), operand.index_stride);
    for (int axis = 0; axis < rank && !is_empty; ++axis) {
      Stretch(field, head.extent[axis], operand.stride[axis]);
    }
    addresses_.push_back(field);
  }
}

uint64_t CommandImage::TakeSignature(const ChipConfig& chip) {
  Digest digest;
  for (const AddressField& field : FindAddresses()) {
    const uint64_t address = Get(field.offset, field.bytes);
    const std::optional<MemorySpace> space = field.SpaceAt(address, chip);
    if (!space && field.first != field.end) continue;
    Set(field.offset, field.bytes, field.first == field.end ? 0 : WindowOf(*space).base >> 30);
    if (space != MemorySpace::kHbm || !field.HasShortRows(chip)) continue;
    for (const uint64_t block_bytes : {chip.hbm.burst_bytes, chip.hbm.row_bytes}) {
      const uint64_t start = (address + field.first - kHbmBase) % block_bytes;
      digest.Add((start + field.row_bytes - 1) / block_bytes);
    }
  }
  return digest.Add(program_digest_).AddBytes(data_.data(), timed_bytes_).value();
}

}  // namespace tpuvp
