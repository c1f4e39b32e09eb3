#pragma once

#include <cstdint>

#include "models/arch/isa/command_info.h"

namespace tpuvp {

// acc[m, n] = lhs[m, k] x rhs[k, n], all in VMEM. Each element is summed from zero in k order, and
// then replaces or is added to acc. acc is f32 for float operands and wrapping i32 for integers.
// The two dimensions that the dataflow holds still must fit the array; the third streams.
struct MatmulDescriptor {
  uint32_t acc;
  uint32_t lhs;
  uint32_t rhs;
  uint32_t m;
  uint32_t k;
  uint32_t n;
  // From one stored row to the next. A stored row is contiguous.
  int32_t acc_pitch;
  int32_t lhs_pitch;
  int32_t rhs_pitch;
  // If not 0, the stored rows of lhs come in groups of this many, as the lines of an image do, and
  // row r lies at r / lhs_group_rows * lhs_group_pitch + r % lhs_group_rows * lhs_pitch.
  uint32_t lhs_group_rows;
  int32_t lhs_group_pitch;
  // Both of one ArrayFormat: bf16 and f32; the fp8 types; i8, u8, i16 and u16; or i4 and u4.
  // A design may take i32 and u32 too (docs/studies/ntt.md).
  ElementType lhs_type;
  ElementType rhs_type;
  uint8_t accumulate;
  uint8_t transpose_lhs;  // lhs is stored as [k, m].
  uint8_t transpose_rhs;  // rhs is stored as [n, k].
  // The bf16 passes that f32 operands take: 1 (or 0) rounds them to bf16; 3 and 6 split them.
  uint8_t f32_passes;
  uint8_t reserved[6];
};
static_assert(sizeof(MatmulDescriptor) == 56);

// clang-format off
inline constexpr DescriptorField kMatmulFields[] = {
    TPUVP_FIELD(MatmulDescriptor, acc, kAddress, "The m x n result: f32 for float operands, wrapping i32 for integers. With a 32-bit integer operand, m rows of low words and then m rows of high words"),
    TPUVP_FIELD(MatmulDescriptor, lhs, kAddress, "The m x k left operand"),
    TPUVP_FIELD(MatmulDescriptor, rhs, kAddress, "The k x n right operand"),
    TPUVP_FIELD(MatmulDescriptor, m, kUnsigned, "Rows of the result"),
    TPUVP_FIELD(MatmulDescriptor, k, kUnsigned, "Products in each sum"),
    TPUVP_FIELD(MatmulDescriptor, n, kUnsigned, "Columns of the result"),
    TPUVP_FIELD(MatmulDescriptor, acc_pitch, kSigned, "Bytes from one row of acc to the next"),
    TPUVP_FIELD(MatmulDescriptor, lhs_pitch, kSigned, "Bytes from one stored row of lhs to the next"),
    TPUVP_FIELD(MatmulDescriptor, rhs_pitch, kSigned, "Bytes from one stored row of rhs to the next"),
    TPUVP_FIELD(MatmulDescriptor, lhs_group_rows, kUnsigned, "If not 0, the stored rows of lhs come in groups of this many, as an image's pixels come in lines"),
    TPUVP_FIELD(MatmulDescriptor, lhs_group_pitch, kSigned, "Bytes from one group to the next"),
    TPUVP_FIELD(MatmulDescriptor, lhs_type, kType, "bf16, f32, fp8, or an integer of 4 to 16 bits; of 32 on a multi-precision array"),
    TPUVP_FIELD(MatmulDescriptor, rhs_type, kType, "A float type if lhs_type is, else an integer type"),
    TPUVP_FIELD(MatmulDescriptor, accumulate, kUnsigned, "1 adds the product to acc; 0 replaces acc"),
    TPUVP_FIELD(MatmulDescriptor, transpose_lhs, kUnsigned, "1 if lhs is stored as k x m"),
    TPUVP_FIELD(MatmulDescriptor, transpose_rhs, kUnsigned, "1 if rhs is stored as n x k"),
    TPUVP_FIELD(MatmulDescriptor, f32_passes, kUnsigned, "bf16 passes for f32 operands: 0 or 1 rounds them to bf16; 3 and 6 split them"),
};
// clang-format on

FootprintFunction AppendMatmulFootprints;
DescribeFunction DescribeMatmul;

inline constexpr CommandInfo kMatmulCommand = {EntryKind{0},
                                               "tpu.matmul",
                                               "Queue a matrix product on an MXU",
                                               LayoutOf<MatmulDescriptor>("matmul", kMatmulFields),
                                               AppendMatmulFootprints,
                                               DescribeMatmul};

}  // namespace tpuvp
