#pragma once

#include <cstdint>

#include "models/arch/isa/commands/matmul.h"

namespace tpuvp {

// Issues a batch of matmuls of any size as ordinary matmul commands, one for each block.
//
// The blocks of the result go round-robin to `mxus` MXUs, n fastest and then m and the batch. The
// blocks of one round go through k together, so that no queue fills while another is empty.
struct MatmulRepeatDescriptor {
  uint32_t matmul;  // In scalar memory, 8-byte aligned.
  uint32_t mxus;
  uint32_t block_m;
  uint32_t block_k;
  uint32_t block_n;
  uint32_t batch;
  int32_t acc_batch_stride;
  int32_t lhs_batch_stride;
  int32_t rhs_batch_stride;
  // The instruction has no state but this, so it can start again after any interruption.
  uint32_t issued;
};
static_assert(sizeof(MatmulRepeatDescriptor) == 40);

// clang-format off
inline constexpr DescriptorField kMatmulRepeatFields[] = {
    TPUVP_FIELD(MatmulRepeatDescriptor, matmul, kAddress, "In scalar memory: a matmul descriptor of any m, k and n, without groups of rows or 32-bit integers"),
    TPUVP_FIELD(MatmulRepeatDescriptor, mxus, kUnsigned, "Blocks of the result go round-robin to this many MXUs, from the given queue on, n fastest; those of a round go through k together"),
    TPUVP_FIELD(MatmulRepeatDescriptor, block_m, kUnsigned, "The largest m of one command"),
    TPUVP_FIELD(MatmulRepeatDescriptor, block_k, kUnsigned, "The largest k of one command; later ones accumulate"),
    TPUVP_FIELD(MatmulRepeatDescriptor, block_n, kUnsigned, "The largest n of one command"),
    TPUVP_FIELD(MatmulRepeatDescriptor, batch, kUnsigned, "How many such matmuls there are"),
    TPUVP_FIELD(MatmulRepeatDescriptor, acc_batch_stride, kSigned, "Bytes from one's acc to the next"),
    TPUVP_FIELD(MatmulRepeatDescriptor, lhs_batch_stride, kSigned, "Likewise for lhs"),
    TPUVP_FIELD(MatmulRepeatDescriptor, rhs_batch_stride, kSigned, "Likewise for rhs"),
    TPUVP_FIELD(MatmulRepeatDescriptor, issued, kUnsigned, "0. While a queue is full, the core keeps its count of commands here"),
};
// clang-format on

inline constexpr CommandInfo kMatmulRepeatCommand = {
    EntryKind{7}, "tpu.matmul_repeat",
    "Queue a batch of matmuls of any size on several MXUs, as a tpu.matmul for each block",
    LayoutOf<MatmulRepeatDescriptor>("matmul_repeat", kMatmulRepeatFields)};

}  // namespace tpuvp
