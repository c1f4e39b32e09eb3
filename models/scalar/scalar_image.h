#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "models/arch/isa/scalar_isa.h"
#include "models/arch/program/program_image.h"
#include "models/kernel/entry.h"

namespace tpuvp {

inline constexpr int kPageBits = 12;
inline constexpr uint64_t kPageBytes = uint64_t{1} << kPageBits;
inline constexpr uint64_t kPageInstructions = kPageBytes / kInstructionBytes;

// Codes beyond the ISA table's.
inline constexpr uint8_t kUndecodedCode = std::size(kScalarOps);
inline constexpr uint8_t kIllegalCode = kUndecodedCode + 1;
inline constexpr uint8_t kPageEndCode = kUndecodedCode + 2;
// Stands for x0 as a destination, so that no instruction has to test for it.
inline constexpr uint8_t kDiscardRegister = kScalarRegisters;

// A pre-decoded instruction. A TPU instruction has rs3 in `immediate`.
struct Op {
  uint8_t code = kUndecodedCode;
  uint8_t rd = 0;
  uint8_t rs1 = 0;
  uint8_t rs2 = 0;
  int32_t immediate = 0;
};

Op DecodeOp(uint32_t word);

struct Page {
  void AllocateOps();

  std::array<uint8_t, kPageBytes> bytes{};
  // One for each word, decoded when it is first executed, and then kPageEndCode.
  std::unique_ptr<Op[]> decoded;
};

// Scalar memory as loaded. All cores share it, with its decoded code, until they write to it.
class ScalarImage {
 public:
  // Takes the segments that lie in scalar memory, which must fit.
  ScalarImage(const ProgramImage& program, uint64_t size_bytes);

  uint64_t size_bytes() const { return size_bytes_; }
  uint64_t entry() const { return entry_; }
  Page& PageAt(uint64_t index) { return pages_[index] ? *pages_[index] : zeros_; }

  // The vector program last seen at an address. It is only a cache: compare it with memory.
  std::shared_ptr<const VectorProgramWords>& VectorProgramAt(uint64_t address) {
    return vector_programs_[address];
  }

 private:
  uint64_t size_bytes_;
  uint64_t entry_;
  std::vector<std::unique_ptr<Page>> pages_;
  Page zeros_;
  std::unordered_map<uint64_t, std::shared_ptr<const VectorProgramWords>> vector_programs_;
};

}  // namespace tpuvp
