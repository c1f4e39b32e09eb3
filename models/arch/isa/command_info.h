#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/isa/descriptor_layout.h"
#include "models/arch/isa/footprint.h"

// A command's operands are a descriptor in scalar memory: little-endian, 8-byte aligned, and copied
// when the command issues. Pitches and strides are in bytes, and may be zero or negative. A command
// with an extent of zero moves nothing, but still ends in its turn.

namespace tpuvp {

// What a TPU instruction puts in a queue. Its word holds this number in funct3, and the two bits
// above those in funct2. The last three go straight to a semaphore, and the other numbers are
// commands.
enum class EntryKind : uint8_t { kWait = 3, kSignal = 4, kRead = 29, kTry = 30, kWatch = 31 };
inline constexpr size_t kEntryKinds = 32;

// The words of a vector program, through its v.halt. Commands that run an unchanged program get
// the same pointer, so it can key a cache of decoded programs.
using VectorProgramWords = std::vector<uint64_t>;

struct CommandOperands {
  // A vector command's has its operands and parameters too, and their counts are within
  // kMaxVectorOperands and kMaxVectorParameters. Nothing else has been checked.
  std::vector<uint8_t> descriptor;
  std::shared_ptr<const VectorProgramWords> program;

  template <typename Part>
  Part Read(size_t offset = 0) const {
    Part part;
    std::memcpy(&part, descriptor.data() + offset, sizeof part);
    return part;
  }
};

// Appends the bytes that a command reads and writes, in the order in which it does. Safe for any
// descriptor, though of use only for one that its unit accepts.
using FootprintFunction = void(const CommandOperands& command, const VectorShape& shape,
                               std::vector<Footprint>& out);

// One line for waves and messages, which is shorter than a list of all the fields.
using DescribeFunction = std::string(const CommandOperands& command);

// All that the tools know of a command. What it does, and in what time, is its unit's business.
struct CommandInfo {
  EntryKind kind;
  std::string_view mnemonic;
  std::string_view summary;
  DescriptorLayout layout;
  FootprintFunction* append_footprints = nullptr;  // Null if it touches no memory.
  DescribeFunction* describe = nullptr;
};

}  // namespace tpuvp
