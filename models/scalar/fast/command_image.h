#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/arch/isa/commands/vector.h"
#include "models/arch/isa/memory_map.h"
#include "models/scalar/scalar_memory.h"

namespace tpuvp {

// An address in a descriptor, and the bytes around it that the command may touch.
struct AddressField {
  uint32_t offset;
  uint32_t bytes;
  // From the address. Both are 0 if the command touches nothing there.
  int64_t first = 0;
  int64_t end = 0;
  uint64_t row_bytes = 0;  // Of a copy of several rows.

  // Whether its alignment can change a copy's time on HBM. It adds under 1% to a long row's bursts.
  bool HasShortRows(const ChipConfig& chip) const {
    constexpr uint64_t kLongRowBursts = 128;
    return row_bytes != 0 && row_bytes < kLongRowBursts * chip.hbm.burst_bytes;
  }
  // The memory that holds all of that at this address, if one does.
  std::optional<MemorySpace> SpaceAt(uint64_t address, const ChipConfig& chip) const;
};

// The descriptor of a command that is about to issue, told apart into what sets its time and what
// only says where its data lies. A tpu.matmul_repeat has its matmul's, and then its own.
class CommandImage {
 public:
  // False if the core will refuse the descriptor.
  bool Load(EntryKind kind, uint64_t address, ScalarMemory& memory);

  EntryKind kind() const { return kind_; }
  // Of the part that the unit gets.
  uint64_t address() const { return address_; }
  size_t bytes() const { return bytes_; }
  const uint8_t* data() const { return data_.data(); }
  // Of a vector command, through its v.halt.
  uint64_t program_words() const { return program_words_; }
  // From here on a vector command has only parameters, on which no time depends.
  size_t timed_bytes() const { return timed_bytes_; }

  template <typename Part>
  Part Read(size_t offset = 0) const {
    Part part;
    std::memcpy(&part, &data_[offset], sizeof part);
    return part;
  }
  uint64_t Get(size_t offset, size_t bytes) const {
    return bytes == sizeof(uint64_t) ? Read<uint64_t>(offset) : Read<uint32_t>(offset);
  }
  void Set(size_t offset, size_t bytes, uint64_t value) {
    std::memcpy(&data_[offset], &value, bytes == sizeof(uint64_t) ? 8 : 4);
  }

  // Finds them anew, from the sizes as they now are.
  const std::vector<AddressField>& FindAddresses();
  // Commands with the same signature take the same time, or fault alike. It spoils the image.
  uint64_t TakeSignature(const ChipConfig& chip);

 private:
  static constexpr size_t kMaxBytes = sizeof(VectorDescriptor) +
                                      kMaxVectorOperands * sizeof(VectorOperand) +
                                      kMaxVectorParameters * sizeof(uint32_t);

  bool Fetch(uint64_t address, size_t offset, size_t bytes, const ScalarMemory& memory);
  bool LoadVector(ScalarMemory& memory);
  void FindCopyAddresses();
  void FindIndexedCopyAddresses();
  void FindMatmulAddresses();
  void FindVectorAddresses();

  EntryKind kind_{};
  uint64_t address_ = 0;
  size_t bytes_ = 0;
  size_t timed_bytes_ = 0;
  uint64_t program_words_ = 0;
  uint64_t program_digest_ = 0;
  std::array<uint8_t, kMaxBytes> data_{};
  std::vector<AddressField> addresses_;
};

}  // namespace tpuvp
