#pragma once

#include <cstdint>
#include <vector>

#include "models/arch/chip/tables/vector.h"
#include "models/arch/isa/commands/vector.h"
#include "models/arch/isa/vector_isa.h"

// What a vector command costs. The vector unit's model and the compiler's cost model both ask here.

namespace tpuvp {

// The most instructions that one command may execute, counted once for each vector.
inline constexpr int64_t kMaxVectorSteps = int64_t{1} << 30;

// The row of an instruction code, or null.
const VectorOpInfo* VectorOpOf(uint8_t code);

// The sources that a form reads, from a register or as the constant.
constexpr bool ReadsA(VectorForm form) {
  return form == VectorForm::kStore || form == VectorForm::kScatter || form >= VectorForm::kUnary;
}
constexpr bool ReadsB(VectorForm form) {
  return form == VectorForm::kGather || form == VectorForm::kScatter ||
         form == VectorForm::kBinary || form == VectorForm::kTernary ||
         form == VectorForm::kPermute;
}
constexpr bool ReadsC(VectorForm form) { return form == VectorForm::kTernary; }
constexpr bool WritesD(VectorForm form) {
  return form == VectorForm::kLoad || form == VectorForm::kGather || form >= VectorForm::kNumber;
}

constexpr int64_t ExtentOf(const VectorDescriptor& tile, int axis) {
  return axis < tile.rank ? tile.extent[axis] : 1;
}

// Vectors that cover one axis of a tile.
int64_t VectorsAlong(const VectorConfig& unit, const VectorDescriptor& tile, int axis);

// The command holds the unit for Cycles().
struct VectorTiming {
  int64_t issue_cycles = 0;    // Of the busiest slot, over the whole tile.
  int64_t latency_cycles = 0;  // Of the longest chain of dependent instructions.

  int64_t Cycles() const { return issue_cycles + latency_cycles; }
};

// For a valid command; v.halt is optional. Of an operand, only the type and the first two strides
// are read.
VectorTiming TimeVector(const VectorConfig& unit, const VectorDescriptor& tile,
                        const VectorOperand* operands,
                        const std::vector<VectorInstruction>& program);

}  // namespace tpuvp
