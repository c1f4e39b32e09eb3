#pragma once

#include <cstdint>
#include <vector>

#include "models/arch/isa/commands/matmul.h"
#include "models/kernel/counters.h"

// For arrays whose integer sums may differ from the exact ones. Commands must be valid and not
// empty, and `vmem` is the byte at kVmemBase.

namespace tpuvp {

// One trip of a byte of each operand through the array. Values are from -128 to 255.
struct BytePass {
  std::vector<int16_t> lhs;  // [m, k]
  std::vector<int16_t> rhs;  // [k, n]
  int shift = 0;             // Its sums belong this many bits to the left.
};

// Throws Fault if the command is too long to hold on the host.
std::vector<BytePass> ReadBytePasses(const MatmulDescriptor& matmul, const uint8_t* vmem);

// Stores the [m, n] sums in acc, or adds them to it exactly, and says how wrong they are.
ArithmeticError LandSums(const MatmulDescriptor& matmul, const std::vector<uint32_t>& sums,
                         uint8_t* vmem);

}  // namespace tpuvp
