#pragma once

#include <cstdint>

#include "models/arch/isa/command_info.h"

namespace tpuvp {

// Axis 0 of a tile lies across the lanes and axis 1 across the sublanes. A vector holds one
// position of each other axis.
inline constexpr int kVectorAxes = 6;
inline constexpr int kLaneAxis = 0;
inline constexpr int kSublaneAxis = 1;
inline constexpr int kMaxVectorOperands = 32;
inline constexpr int kMaxVectorParameters = 32;
inline constexpr int kMaxVectorInstructions = 1024;

// A strided view of VMEM. Position i of the tile lies at address + the sum of i[axis] *
// stride[axis].
struct VectorOperand {
  uint32_t address;
  ElementType type;  // At most 32 bits wide.
  uint8_t reserved[3];
  int32_t stride[kVectorAxes];
  // v.gather and v.scatter add index * index_stride, for an unsigned index below index_count.
  int32_t index_stride;
  uint32_t index_count;
};
static_assert(sizeof(VectorOperand) == 40);

// Runs a program (see vector_isa.h) over a tile. `operand_count` VectorOperands follow the
// descriptor, and `parameter_count` 32-bit words follow those.
struct VectorDescriptor {
  uint32_t program;  // In scalar memory, 8-byte aligned. It ends with v.halt.
  uint8_t rank;      // Axes from here on have an extent of 1.
  uint8_t operand_count;
  uint8_t parameter_count;
  uint8_t keep_bits;  // Narrow floats convert as FloatOfBits and BitsOfFloat do.
  uint32_t extent[kVectorAxes];
};
static_assert(sizeof(VectorDescriptor) == 32);

// clang-format off
inline constexpr DescriptorField kVectorFields[] = {
    TPUVP_FIELD(VectorDescriptor, program, kAddress, "In scalar memory, 8-byte aligned; it ends with v.halt"),
    TPUVP_FIELD(VectorDescriptor, rank, kUnsigned, "Axes of the tile"),
    TPUVP_FIELD(VectorDescriptor, operand_count, kUnsigned, "Operands that follow the descriptor"),
    TPUVP_FIELD(VectorDescriptor, parameter_count, kUnsigned, "32-bit words that follow the operands"),
    TPUVP_FIELD(VectorDescriptor, keep_bits, kUnsigned, "1 if loads, stores and roundings of 16- and 8-bit floats keep a NaN's sign and payload, and bf16 subnormals"),
    TPUVP_FIELD(VectorDescriptor, extent, kUnsigned, "The tile's size; axis 0 lies across the lanes and axis 1 across the sublanes"),
};

inline constexpr DescriptorField kOperandFields[] = {
    TPUVP_FIELD(VectorOperand, address, kAddress, "The element at the tile's origin, in VMEM"),
    TPUVP_FIELD(VectorOperand, type, kType, "Any type of at most 32 bits"),
    TPUVP_FIELD(VectorOperand, stride, kSigned, "Bytes from one position to the next along each axis; 0 broadcasts"),
    TPUVP_FIELD(VectorOperand, index_stride, kSigned, "Bytes that v.gather and v.scatter add for each step of the index"),
    TPUVP_FIELD(VectorOperand, index_count, kUnsigned, "Indices from this one up are out of range"),
};
// clang-format on

inline constexpr auto kOperandLayout = LayoutOf<VectorOperand>("operand", kOperandFields);

FootprintFunction AppendVectorFootprints;
DescribeFunction DescribeVector;

inline constexpr CommandInfo kVectorCommand = {EntryKind{1},
                                               "tpu.vector",
                                               "Queue a vector program over a tile",
                                               LayoutOf<VectorDescriptor>("vector", kVectorFields),
                                               AppendVectorFootprints,
                                               DescribeVector};

}  // namespace tpuvp
