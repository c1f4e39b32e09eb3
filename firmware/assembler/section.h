#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/assembler/expressions.h"
#include "firmware/assembler/origin.h"
#include "models/arch/isa/compressed_isa.h"

namespace tpuvp::assembler {

// The section of the ELF that a section of the source joins, in the order of their addresses.
enum class Output : uint8_t { kText, kRodata, kData, kBss, kHbm, kHbmBss, kNone };

constexpr bool IsReservedOnly(Output output) {
  return output == Output::kBss || output == Output::kHbmBss;
}

// Bytes whose number depends on addresses.
struct Gap {
  enum class Kind : uint8_t { kAlignment, kBranch, kLoadImmediate, kLoadAddress };

  Kind kind = Kind::kAlignment;
  ScalarInstruction instruction;  // The branch, or the register to load.
  Expression value;               // The alignment, the target, or the value to load.
  Origin origin;
  std::optional<char> fill;    // Of an alignment. Without it, code gets nops.
  uint64_t max_bytes = ~0ULL;  // An alignment that needs more is skipped.
  uint64_t offset = 0;         // Fixed bytes before it.
  uint64_t size_bytes = 0;
  uint64_t bytes_so_far = 0;  // Of the section's gaps up to and including this one.
};

// A compressed instruction that lacks only its immediate.
struct Compressed {
  const CompressedOpInfo* op = nullptr;
  ScalarInstruction expansion;
};

// A field of the fixed bytes whose value depends on addresses.
struct Fixup {
  Position position;
  Expression value;
  Origin origin;
  uint8_t data_bytes = 0;  // 0 for the immediate of an instruction.
  ScalarForm form = ScalarForm::kNone;
  Compressed compressed;  // If it has an op, the data is that instruction.
};

struct LineMark {
  Position position;
  Location location;
};

struct Section {
  Output output = Output::kText;
  uint64_t alignment = 8;
  uint64_t fixed_bytes = 0;
  std::string contents;  // The fixed bytes, unless the section is only reserved.
  std::vector<Gap> gaps;
  std::vector<Fixup> fixups;
  std::vector<LineMark> lines;
  uint64_t address = 0;

  Position End() const { return {this, fixed_bytes, gaps.size()}; }
  uint64_t AddressOf(const Position& at) const {
    return address + at.offset + (at.gaps ? gaps[at.gaps - 1].bytes_so_far : 0);
  }
};

}  // namespace tpuvp::assembler
