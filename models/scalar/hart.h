#pragma once

#include <array>
#include <cstdint>

#include "models/arch/chip/tables/scalar.h"
#include "models/kernel/cycle.h"
#include "models/scalar/debug_control.h"
#include "models/scalar/scalar_memory.h"
#include "models/scalar/trail.h"

namespace tpuvp {

// What a load or a store touches. `bytes` is 0 for any other instruction.
struct DataAccess {
  uint64_t address = 0;
  uint64_t bytes = 0;
  bool is_write = false;
};

// The RV64IM interpreter. It needs no kernel, since it executes only what touches nothing but the
// core's own registers and memory.
class Hart {
 public:
  Hart(const ScalarConfig& config, ScalarImage& image) : memory(image), config_(config) {}

  // Executes until the next instruction is one for the core: a system or TPU instruction, a fault,
  // or an access without a shortcut. It also stops at the first jump at or after `horizon`, and so
  // less than OvershootCycles() past it.
  void Run(Cycle horizon);
  Cycle OvershootCycles() const;

  // The instruction at pc, which must be aligned and in memory.
  Op Fetch();
  DataAccess AccessOf(const Op& op) const;
  // Executes the instruction at pc, which must be neither a system nor a TPU instruction and whose
  // access must lie in memory.
  void Step();
  // Goes on to the next instruction.
  void Complete(Cycle cycles) {
    registers.pc += kInstructionBytes;
    cycle += cycles;
    ++instructions;
  }

  ScalarMemory memory;
  ScalarRegisters registers;
  // In which the instruction at pc executes.
  Cycle cycle = 0;
  uint64_t instructions = 0;
  Trail trail;
  // Of the jump after which the interpreter last stopped, to blame if pc cannot be fetched.
  uint64_t jump_pc = 0;
  // Of the last jalr, to blame if its target holds no code.
  uint64_t indirect_jump_pc = 0;
  uint64_t indirect_target = ~uint64_t{0};

 private:
  template <bool kOneStep>
  void Interpret(Cycle horizon);

  const ScalarConfig& config_;
};

}  // namespace tpuvp
