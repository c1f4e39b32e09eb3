#pragma once

#include <cstdint>

#include "models/arch/chip/tables/mxu.h"
#include "models/arch/isa/commands/matmul.h"

// What a matmul command costs. The MXU model and the compiler's cost model both ask here, and the
// chip's MxuDesign answers.

namespace tpuvp {

// The longest that the streamed dimension of one command can be.
inline constexpr int64_t kMaxStreamedRows = 1 << 24;

enum class MatmulExtent : uint8_t { kM, kK, kN };

// The largest m, k and n of one command.
struct MatmulLimits {
  int64_t m;
  int64_t k;
  int64_t n;
  // The array's size bounds the other two.
  MatmulExtent streamed = MatmulExtent::kM;
};

// For operands of 8 or 16 bits, or f32.
MatmulLimits LimitsOf(const MxuConfig& mxu);

// Of one MXU.
double PeakMacsPerCycle(const MxuConfig& mxu, ArrayFormat format);

// A command passes through three stages, each of which works on a different command.
struct MatmulTiming {
  int64_t preload_cycles = 0;  // Overlaps the previous command's time in the array.
  int64_t array_cycles = 0;    // The command has the array to itself.
  int64_t drain_cycles = 0;    // Overlaps the next command's time in the array.
  int passes = 1;              // Each has a preload of its own, of which only the first shows.
  int64_t products = 0;        // Useful multiplications, over all passes.
  int64_t padded_macs = 0;     // All multiplications, useful or not.
  int64_t written_bytes = 0;   // Of weights, where writing them is priced apart from the products.

  // What each of a long run of such commands adds.
  int64_t IntervalCycles() const {
    return preload_cycles > array_cycles ? preload_cycles : array_cycles;
  }
  // From start to end on an idle unit.
  int64_t LatencyCycles() const { return preload_cycles + array_cycles + drain_cycles; }
};

// Reads only the extents, the types and f32_passes, which must be valid.
MatmulTiming TimeMatmul(const MxuConfig& mxu, const MatmulDescriptor& matmul);

// Of a valid command. 32-bit integers, where a design takes them, go through as bytes.
constexpr ArrayFormat FormatOf(const MatmulDescriptor& matmul) {
  return ArrayFormatOf(matmul.lhs_type).value_or(ArrayFormat::kInt8);
}

// The array multiplies bf16 or bytes, so wider operands go through it once for each pair of pieces.
int PassCount(const MatmulDescriptor& matmul);

// How many bf16 terms (1 to 3) a float operand is split into.
constexpr int Bf16Terms(ElementType type, int f32_passes) {
  if (type != ElementType::kF32 || f32_passes <= 1) return 1;
  return f32_passes == 3 ? 2 : 3;
}

}  // namespace tpuvp
