#include "tests/fuzz/mutation/wait_mutator.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <stdexcept>

#include "firmware/elf/elf_writer.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/queues.h"
#include "models/arch/isa/scalar_isa.h"
#include "support/arithmetic.h"

namespace tpuvp {
namespace {

// Variables lie below the program, where the zero register reaches them.
enum Variable : int32_t { kQueue = 0x400, kSemaphore = 0x408, kCount = 0x410, kSaved = 0x418 };
constexpr uint64_t kJumpReach = 1 << 20;
enum Register : uint8_t { kZero = 0, kT0 = 5, kT1 = 6, kT2 = 7 };

uint8_t* BytesAt(Segment& segment, uint64_t address) {
  return &segment.bytes[address - segment.address];
}

// By address. What has no source line is data.
std::map<uint64_t, ScalarInstruction> InstructionsOf(const ProgramImage& image) {
  std::map<uint64_t, ScalarInstruction> instructions;
  for (const Segment& segment : image.segments) {
    uint32_t word = 0;
    for (size_t offset = 0; segment.executable && offset + 4 <= segment.bytes.size();
         offset += InstructionBytes(word)) {
      std::memcpy(&word, &segment.bytes[offset], 4);
      const auto instruction = DecodeScalarInstruction(word);
      if (!instruction || image.SourceOf(segment.address + offset).rfind("pc ", 0) == 0) continue;
      instructions[segment.address + offset] = *instruction;
    }
  }
  return instructions;
}

class Detours {
 public:
  explicit Detours(uint64_t address) : address_(address) {}
  // Adds what stands in for an instruction, if it needs anything, and gives the jump there.
  std::optional<uint32_t> Divert(uint64_t pc, const ScalarInstruction& original, bool is_moved) {
    const uint64_t start = here();
    const ScalarInstruction any_queue = Load(kT1, kQueue);
    if (is_moved) {
      IssueHeldWait(any_queue);
      Add({Store(original.rs1, kQueue), Store(original.rs2, kSemaphore),
           Store(original.rs3, kCount)});
    } else if (original.code == ScalarCode("ecall")) {
      IssueHeldWait(any_queue);
      Add({original});
    } else if (original.code == ScalarCode("tpu.vector")) {
      Add({original});
      IssueHeldWait({ScalarCode("addi"), kT1, kZero, 0, 0, kVectorQueue});
    } else if (original.code == ScalarCode("tpu.matmul") ||
               original.code == ScalarCode("tpu.dma") ||
               original.code == ScalarCode("tpu.signal")) {
      Add({original});
      IssueHeldWait({ScalarCode("addi"), kT1, original.rs1});
    } else {
      return std::nullopt;
    }
    Add({Jump(here(), pc + 4)});
    return Encode(Jump(pc, start));
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), 4 * words_.size()};
  }

 private:
  uint64_t here() const { return address_ + 4 * words_.size(); }
  static ScalarInstruction Load(uint8_t to, int32_t address) {
    return {ScalarCode("ld"), to, kZero, 0, 0, address};
  }
  static ScalarInstruction Store(uint8_t from, int32_t address) {
    return {ScalarCode("sd"), 0, kZero, from, 0, address};
  }
  static ScalarInstruction Jump(uint64_t from, uint64_t to) {
    return {ScalarCode("jal"), kZero, 0, 0, 0, static_cast<int32_t>(to - from)};
  }
  static ScalarInstruction Skip(std::string_view branch, uint8_t a, uint8_t b, int instructions) {
    return {ScalarCode(branch), 0, a, b, 0, 4 * (instructions + 1)};
  }

  void Add(std::initializer_list<ScalarInstruction> instructions) {
    for (const ScalarInstruction& instruction : instructions) words_.push_back(Encode(instruction));
  }

  // A wait is held while kCount is not 0. It is issued if it is for the queue that `queue_to_t1`
  // gives, or for the scalar core.
  void IssueHeldWait(const ScalarInstruction& queue_to_t1) {
    Add({Store(kT0, kSaved), Store(kT1, kSaved + 8), Store(kT2, kSaved + 16), queue_to_t1});
    Add({Load(kT0, kQueue), Load(kT2, kCount)});
    Add({Skip("beq", kT2, kZero, 5), Skip("beq", kT0, kZero, 1), Skip("bne", kT0, kT1, 3)});
    Add({Load(kT1, kSemaphore), {ScalarCode("tpu.wait"), 0, kT0, kT1, kT2}, Store(kZero, kCount)});
    Add({Load(kT0, kSaved), Load(kT1, kSaved + 8), Load(kT2, kSaved + 16)});
  }

  uint64_t address_;
  std::vector<uint32_t> words_;
};

}  // namespace

std::vector<uint64_t> WaitsOf(const ProgramImage& image) {
  std::vector<uint64_t> waits;
  for (const auto& [pc, instruction] : InstructionsOf(image)) {
    if (instruction.code == ScalarCode("tpu.wait")) waits.push_back(pc);
  }
  return waits;
}

std::string MoveWait(ProgramImage image, uint64_t wait_pc) {
  // They go after the rest of scalar memory, within reach of a jump.
  const auto hbm = std::find_if(image.segments.begin(), image.segments.end(),
                                [](const Segment& segment) { return segment.address >= kHbmBase; });
  const uint64_t address = RoundUp(hbm[-1].address + hbm[-1].size_bytes, kElfPageBytes);
  if (address > kJumpReach / 2) throw std::length_error("the program is too large to patch");
  Detours detours(address);
  for (const auto& [pc, instruction] : InstructionsOf(image)) {
    const std::optional<uint32_t> jump = detours.Divert(pc, instruction, pc == wait_pc);
    for (Segment& segment : image.segments) {
      if (jump && pc - segment.address < segment.bytes.size()) {
        std::memcpy(BytesAt(segment, pc), &*jump, 4);
      }
    }
  }
  const std::string_view code = detours.bytes();
  image.segments.insert(hbm, {address, code.size(), {code.begin(), code.end()}, true});
  // Undeclared, the variables would pass for null pointers.
  constexpr uint64_t kVariableBytes = 64;
  image.segments.insert(image.segments.begin(), {kQueue, kVariableBytes});

  Executable mutant = {image.entry};
  mutant.files = {"mutant"};
  mutant.manifest = image.manifest;

  for (Segment& segment : image.segments) {
    // A section has all of its contents or none.
    if (!segment.bytes.empty()) segment.bytes.resize(segment.size_bytes);
    const std::string_view contents(reinterpret_cast<const char*>(segment.bytes.data()),
                                    segment.bytes.size());
    mutant.sections.push_back(
        {".segment", segment.address, segment.size_bytes, contents, segment.executable, true});
  }
  return WriteElf(mutant);
}

}  // namespace tpuvp
