#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/arch/chip/tables/scalar.h"
#include "models/arch/isa/scalar_isa.h"

namespace tpuvp {

inline constexpr int kPageBits = 12;
inline constexpr uint64_t kPageBytes = uint64_t{1} << kPageBits;
using PageBytes = std::array<uint8_t, kPageBytes>;

// Codes beyond the ISA table's.
inline constexpr uint8_t kIllegalCode = std::size(kScalarOps);
inline constexpr uint8_t kCrossesPagesCode = kIllegalCode + 1;

// Routines of the interpreter that are not those of one row.
inline constexpr uint8_t kCoreRoutine = kIllegalCode + 2;  // Leaves the instruction to the core.
inline constexpr uint8_t kRunEndRoutine = kIllegalCode + 3;
inline constexpr uint8_t kFloatRoutine = kIllegalCode + 4;
inline constexpr uint8_t kMoveStackRoutine = kIllegalCode + 5;  // Adds to sp or subtracts from it.
inline constexpr uint8_t kSumRoutine = kIllegalCode + 6;  // rs1 + rs2 + immediate: add, addi, lui.
inline constexpr uint8_t kTpuRoutine = kIllegalCode + 7;  // For the core, or for a Rehearser.
inline constexpr int kRoutines = kTpuRoutine + 1;

// A decoded instruction. A *run* is a row of them that follow each other in memory, and the
// interpreter counts time only where it enters and leaves one.
struct Op {
  static constexpr int16_t kUnlinked = INT16_MIN;

  uint8_t routine = kRunEndRoutine;
  uint8_t code = kIllegalCode;
  uint8_t rd = 0;
  uint8_t rs1 = 0;
  uint8_t rs2 = 0;
  // From this one to the end of its run, if no branch is taken.
  uint8_t instructions_left = 0;
  uint16_t cycles_left = 0;
  // See rs3() for the instructions that have one.
  int32_t immediate = 0;
  uint16_t offset : 13;  // In its page.
  uint16_t bytes : 3;
  // How many ops further its target is, once that is known to lie in the same page.
  int16_t link = kUnlinked;

  // No form has both an rs3 and an immediate of over 8 bits.
  int rs3() const { return immediate >> 8; }
  int rounding() const { return immediate & 7; }
};

// An instruction as a run of its own.
Op DecodeOp(uint32_t word, uint64_t pc, const ScalarConfig& config);
// What ends a run after this op.
Op RunEndAfter(const Op& op);

// The code of a page, decoded a run at a time as it is first executed.
class DecodedPage {
 public:
  // May move the other ops.
  Op* OpAt(uint64_t offset, const PageBytes& bytes, const ScalarConfig& config) {
    if (entries_[offset / kCompressedBytes] == 0) DecodeRun(offset, bytes, config);
    return &ops_[entries_[offset / kCompressedBytes] - 1];
  }
  // Null if it is not decoded yet.
  Op* Find(uint64_t offset) {
    const uint16_t entry = entries_[offset / kCompressedBytes];
    return entry != 0 ? &ops_[entry - 1] : nullptr;
  }
  // Whether any of these bytes has been decoded.
  bool Covers(uint64_t offset, uint64_t bytes) const;

 private:
  [[gnu::noinline]] void DecodeRun(uint64_t offset, const PageBytes& bytes,
                                   const ScalarConfig& config);

  std::vector<Op> ops_;
  // For each halfword, 1 plus the index of the op that starts there, or 0.
  std::array<uint16_t, kPageBytes / kCompressedBytes> entries_{};
};

}  // namespace tpuvp
