#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "models/arch/chip/tables/scalar.h"
#include "models/kernel/cycle.h"
#include "models/scalar/registers.h"
#include "models/scalar/scalar_memory.h"
#include "models/scalar/trail.h"

namespace tpuvp {

// What a load, a store or an atomic touches. `bytes` is 0 for any other instruction.
struct DataAccess {
  uint64_t address = 0;
  uint64_t bytes = 0;
  bool is_write = false;

  bool Overlaps(uint64_t first, uint64_t count) const {
    return bytes > 0 && address < first + count && first < address + bytes;
  }
};

// Takes TPU instructions in place of the core, so that the interpreter need not stop for them.
class Rehearser {
 public:
  // The hart stands at the instruction, which takes a cycle. It must change no register or memory.
  // Returns false to stop the hart there.
  virtual bool PassOver(const Op& op) = 0;

 protected:
  ~Rehearser() = default;
};

// The RV64GC interpreter. It needs no kernel, since it executes only what touches nothing but the
// core's own registers and memory.
class Hart {
 public:
  Hart(const ScalarConfig& config, ScalarImage& image) : memory(image), config_(config) {}

  // Executes until the next instruction is one for the core: a system, atomic or TPU instruction, a
  // fault, or an access without a shortcut. It starts none at or after `horizon`, and may stop up
  // to a run short of that.
  void Run(Cycle horizon, Rehearser* rehearser = nullptr);

  // The instruction at pc, which must be even and lie wholly in memory.
  Op Fetch() { return OpAt(registers.pc); }
  Op OpAt(uint64_t pc);
  uint32_t FetchBits() const { return BitsAt(registers.pc); }
  DataAccess AccessOf(const Op& op) const;

  // These execute the instruction at pc. The first takes any without an access that is not for the
  // core, and returns false if it is illegal or takes sp below `stack_limit`.
  bool Compute(const Op& op);
  // Takes the bytes that the access finds, and gives those that it stores, if any.
  std::optional<uint64_t> Transfer(const Op& op, uint64_t found);
  void TransferInMemory(const Op& op, const DataAccess& access);
  // Goes on to the instruction after one of the core's.
  void Complete(Cycle cycles, int bytes = kInstructionBytes) {
    registers.pc += bytes;
    cycle += cycles;
    ++instructions;
  }

  // As Run, but until Commit it can be taken back.
  void Speculate(Cycle horizon);
  bool is_speculating() const { return checkpoint_ && checkpoint_->is_live; }
  void Commit();
  // Keeps only the speculated instructions that start before this cycle.
  void RewindTo(Cycle last);

  ScalarMemory memory;
  ScalarRegisters registers;
  // In which the instruction at pc executes.
  Cycle cycle = 0;
  // A trap counts as one.
  uint64_t instructions = 0;
  Trail trail;
  // What lr has reserved.
  DataAccess reservation;
  // Only an instruction that moves sp from here or above to below is refused.
  uint64_t stack_limit = 0;
  // Of the last jump to another page or through a register, to blame if there is no code there.
  uint64_t jump_pc = 0;
  uint64_t jump_target = ~uint64_t{0};
  // Of a core with Twins: Run also stops at what uses a register or a byte that is not 0 here.
  // Bytes count from the memory's base.
  const uint32_t* differing_registers = nullptr;
  const uint8_t* differing_bytes = nullptr;

 private:
  struct Checkpoint {
    ScalarRegisters registers;
    Cycle cycle;
    uint64_t instructions;
    Cycle stretch_end;
    bool is_live;
  };

  // Starts with `first` if that is not null, which is the instruction at pc as a run of its own.
  template <bool kHasTwins>
  void Interpret(Op* first, Cycle horizon, Rehearser* rehearser);
  uint32_t BitsAt(uint64_t pc) const;

  const ScalarConfig& config_;
  // Few cores ever have one.
  std::unique_ptr<Checkpoint> checkpoint_;
};

}  // namespace tpuvp
