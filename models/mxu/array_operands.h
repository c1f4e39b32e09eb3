#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/arch/isa/commands/matmul.h"
#include "models/mxu/pieces.h"

namespace tpuvp {

// Copies bytes from an address in VMEM.
using VmemReader = std::function<void(int64_t address, uint8_t* to, int64_t bytes)>;

// `vmem` is the byte at kVmemBase.
VmemReader ReaderOf(const uint8_t* vmem);

// Throws Fault if a valid command is too long to hold on the host as ArrayOperands.
void CheckFitsHost(const MatmulDescriptor& matmul);

// The words of a command's acc, row by row.
std::vector<uint32_t> ReadAcc(const MatmulDescriptor& matmul, const VmemReader& read);

// A valid, non-empty command's operands as the array's cells see them, pass by pass. A word is the
// bits of an f32 or of an i32.
class ArrayOperands {
 public:
  ArrayOperands(const MatmulDescriptor& matmul, const VmemReader& read);

  bool is_float() const { return is_float_; }
  // Zero outside the matrices.
  uint32_t Activation(int pass, int64_t row, int64_t depth) const;
  uint32_t Weight(int pass, int64_t depth, int64_t col) const;
  // Integers go through a byte at a time, so a pass's sum belongs this many bits to the left.
  int ShiftOf(int pass) const;

  // What one cell does.
  uint32_t MultiplyAdd(uint32_t activation, uint32_t weight, uint32_t sum) const;
  // What acc[row, col] becomes, given the sum of all passes.
  uint32_t Land(int64_t row, int64_t col, uint32_t sum) const;

 private:
  MatmulDescriptor matmul_;
  bool is_float_;
  std::vector<Pass> float_passes_;
  std::vector<uint32_t> lhs_;  // [m, k]
  std::vector<uint32_t> rhs_;  // [k, n]
  std::vector<uint32_t> acc_;  // [m, n], if the command accumulates.
};

}  // namespace tpuvp
