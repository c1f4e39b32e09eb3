#pragma once

// The interface to the chip, for C, C++ and .S files. tpu_isa.h, which is generated, has the
// descriptors, the constants, a function for each CSR and a macro for each vector instruction.

#include <tpu_isa.h>

#define TPU_MXU(index) (TPU_QUEUE_MXU0 + (index))
#define TPU_DMA(index) (TPU_QUEUE_DMA0 + (index))

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <string.h>
#include <tpu_exit.h>
#include <tpu_manifest.h>

#undef putchar  // picolibc's macro would keep a program from defining its own.

TPU_INLINE long tpu_min(long a, long b) { return a < b ? a : b; }

tpu_address tpu_vmem_take_(size_t bytes) __asm__("tpu_vmem_take_");

// Takes the next bytes of this core's VMEM for good. The program fails if there are too few.
TPU_INLINE tpu_address tpu_vmem_alloc(size_t bytes) {
  const tpu_address start = tpu_vmem_take_(bytes);
  // Inline, so that messages name the caller's line.
  if (start == 0) exit(EXIT_FAILURE);
  tpu_set_vmem_allocation(start << 32 | bytes);
  return start;
}

// A core as a descriptor's `peer`, and one of its semaphores as tpu_signal takes it.
TPU_INLINE uint32_t tpu_peer(long chip, long core) { return 1 + chip * tpu_core_count() + core; }
TPU_INLINE uint64_t tpu_remote(uint64_t peer, uint64_t semaphore) {
  return peer << TPU_PEER_SHIFT | semaphore;
}

// Semaphores that the linker numbers, at file scope. `name` is the number of the first.
#define TPU_SEMAPHORE(name) TPU_SEMAPHORES(name, 1)
#define TPU_MXU_SEMAPHORES(name) TPU_SEMAPHORES(name, TPU_QUEUE_DMA0 - TPU_QUEUE_MXU0)
#define TPU_SEMAPHORES(name, count)                                 \
  TPU_SHARED_BYTES_(name##_numbers_, "semaphore." #name, count, 1); \
  static const long name __attribute__((unused)) = (long)name##_numbers_

// Makes what each MXU is given next wait for all that is in the queue now. A semaphore has one
// waiting queue, so this takes those of TPU_MXU_SEMAPHORES.
TPU_INLINE void tpu_wake_mxus(uint64_t queue, uint64_t semaphores) {
  for (long mxu = 0; mxu < tpu_mxu_count(); ++mxu) {
    tpu_signal(queue, semaphores + mxu, 1);
    tpu_wait(TPU_MXU(mxu), semaphores + mxu, 1);
  }
}

// Makes what the queue is given next wait for all that every MXU has now.
TPU_INLINE void tpu_join_mxus(uint64_t queue, uint64_t semaphore) {
  for (long mxu = 0; mxu < tpu_mxu_count(); ++mxu) tpu_signal(TPU_MXU(mxu), semaphore, 1);
  tpu_wait(queue, semaphore, tpu_mxu_count());
}

// Blocks the core until all that is in the queue has ended, using a semaphore that is at zero. A
// program must know that its copies have ended before it exits.
TPU_INLINE void tpu_drain(uint64_t queue, uint64_t semaphore) {
  tpu_signal(queue, semaphore, 1);
  tpu_wait(TPU_QUEUE_SCALAR, semaphore, 1);
}

// Commands, from a descriptor's fields:
//   tpu_dma(TPU_DMA(0), .source = x, .destination = tile, .row_bytes = 512);
// To reuse a descriptor, keep it in a variable and call tpu_issue_dma or tpu_issue_matmul.
#define tpu_dma(queue, ...) tpu_issue_dma(queue, TPU_FIELDS_(tpu_dma_descriptor, __VA_ARGS__))
#define tpu_gather(queue, ...) \
  tpu_issue_gather(queue, TPU_FIELDS_(tpu_gather_descriptor, __VA_ARGS__))
#define tpu_scatter(queue, ...) \
  tpu_issue_scatter(queue, TPU_FIELDS_(tpu_scatter_descriptor, __VA_ARGS__))
#define tpu_matmul(queue, ...) \
  tpu_issue_matmul(queue, TPU_FIELDS_(tpu_matmul_descriptor, __VA_ARGS__))

// The address of a temporary descriptor.
#ifdef __cplusplus
#define TPU_FIELDS_(type, ...) (&static_cast<const type&>(type{__VA_ARGS__}))
#else
#define TPU_FIELDS_(type, ...) (&(type){__VA_ARGS__})
#endif

// As tpu_matmul, but of any size: it issues a command for each array-sized part.
#define tpu_gemm(queue, ...) tpu_issue_gemm(queue, TPU_FIELDS_(tpu_matmul_descriptor, __VA_ARGS__))

TPU_INLINE void tpu_issue_gemm_rows_(uint64_t queue, const tpu_matmul_descriptor* whole) {
  const long lhs_bytes = TPU_BYTES_OF(whole->lhs_type);
  const long rhs_bytes = TPU_BYTES_OF(whole->rhs_type);
  const long lhs_k_stride = whole->transpose_lhs ? whole->lhs_pitch : lhs_bytes;
  const long rhs_k_stride = whole->transpose_rhs ? rhs_bytes : whole->rhs_pitch;
  const long rhs_n_stride = whole->transpose_rhs ? whole->rhs_pitch : rhs_bytes;
  assert(!(whole->transpose_lhs && whole->lhs_group_rows));
  tpu_matmul_descriptor tile = *whole;
  // A 32-bit integer weight takes four columns. An array with fewer faults on the first tile.
  const bool is_wide = whole->rhs_type == TPU_I32 || whole->rhs_type == TPU_U32;
  const long span = is_wide && tpu_mxu_max_n() >= 4 ? 4 : 1;
  for (long n = 0; n < whole->n; n += tpu_mxu_max_n() / span) {
    tile.n = tpu_min(whole->n - n, tpu_mxu_max_n() / span);
    tile.acc = whole->acc + n * sizeof(float);
    for (long k = 0; k < whole->k; k += tpu_mxu_max_k()) {
      tile.k = tpu_min(whole->k - k, tpu_mxu_max_k());
      tile.lhs = whole->lhs + k * lhs_k_stride;
      tile.rhs = whole->rhs + k * rhs_k_stride + n * rhs_n_stride;
      tile.accumulate = whole->accumulate || k > 0;
      tpu_issue_matmul(queue, &tile);
    }
  }
}

TPU_INLINE void tpu_issue_gemm(uint64_t queue, const tpu_matmul_descriptor* whole) {
  const long most = tpu_mxu_max_m();
  // The usual case, on an array that streams m, skips the divisions below.
  if (__builtin_expect(whole->m <= most, 1)) {
    tpu_issue_gemm_rows_(queue, whole);
    return;
  }
  const long pitch = whole->transpose_lhs ? TPU_BYTES_OF(whole->lhs_type) : whole->lhs_pitch;
  const long group = whole->lhs_group_rows ? whole->lhs_group_rows : whole->m;
  tpu_matmul_descriptor part = *whole;
  for (long m = 0; m < whole->m; m += part.m) {
    // Whole groups, or else a part of one.
    const long rows = group <= most ? most / group * group : tpu_min(most, group - m % group);
    part.m = tpu_min(whole->m - m, rows);
    part.acc = whole->acc + m * whole->acc_pitch;
    part.lhs = whole->lhs + m / group * whole->lhs_group_pitch + m % group * pitch;
    tpu_issue_gemm_rows_(queue, &part);
  }
}

// An MXU's self-test, perhaps after a repair. It blocks the core, using a semaphore that is at
// zero, and gives the number of faulty cells; tpu_selftest_row() and tpu_selftest_col() name the
// first.
//   if (tpu_selftest(TPU_MXU(0), 1)) tpu_selftest(TPU_MXU(0), 1, .repair = 1, .row = ...);
#define tpu_selftest(queue, semaphore, ...) \
  tpu_run_selftest(queue, semaphore, TPU_FIELDS_(tpu_selftest_descriptor, __VA_ARGS__))

TPU_INLINE long tpu_run_selftest(uint64_t queue, uint64_t semaphore,
                                 const tpu_selftest_descriptor* test) {
  tpu_issue_selftest(queue, test);
  tpu_drain(queue, semaphore);
  return tpu_selftest_cells();
}

// Copies `rows` rows of `row_bytes` each; a pitch is the bytes from one row to the next.
TPU_INLINE void tpu_copy_rows(uint64_t queue, tpu_address to, long to_pitch, tpu_address from,
                              long from_pitch, long rows, long row_bytes) {
  tpu_dma(queue, .source = from, .destination = to, .row_bytes = row_bytes, .rank = 1,
          .count = {rows}, .source_stride = {from_pitch}, .destination_stride = {to_pitch});
}

// A vector program, at file scope. The closing v_halt() is added:
//   TPU_PROGRAM(halve, v_load(V0, 0), v_fmul(V0, V0, 0.5), v_store(V0, 1));
// Its symbol's name tells the disassembler what the words are.
#define TPU_PROGRAM(name, ...) \
  static const uint64_t name[] __asm__(TPU_PROGRAM_MARK_ #name) = {__VA_ARGS__, v_halt()}

// Runs a program over a tile. The parameters may be left out:
//   tpu_vector(halve, TPU_EXTENT(columns, rows),
//              TPU_OPERANDS(TPU_VIEW(x, TPU_F32, 4, pitch), TPU_VIEW(y, TPU_BF16, 2, pitch)),
//              TPU_PARAMETERS(tpu_f32_bits(scale)));
#define tpu_vector(...) TPU_VECTOR_(__VA_ARGS__, (), )
#define TPU_EXTENT(...) (__VA_ARGS__)
#define TPU_OPERANDS(...) (__VA_ARGS__)
#define TPU_PARAMETERS(...) (__VA_ARGS__)
#define TPU_VIEW(where, element_type, ...)                            \
  {                                                                   \
    .address = where, .type = element_type, .stride = { __VA_ARGS__ } \
  }

TPU_INLINE uint32_t tpu_f32_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

#define TPU_ITEMS_(...) __VA_ARGS__
#define TPU_VECTOR_(code, extents, views, words, ...)                                         \
  ({                                                                                          \
    struct {                                                                                  \
      tpu_vector_descriptor head;                                                             \
      tpu_operand_descriptor operands[TPU_COUNT_(tpu_operand_descriptor, TPU_ITEMS_ views)];  \
      uint32_t parameters[TPU_COUNT_(uint32_t, TPU_ITEMS_ words)];                            \
    } tpu_command_ = {{.program = (uintptr_t)(code),                                          \
                       .rank = TPU_COUNT_(uint32_t, TPU_ITEMS_ extents),                      \
                       .operand_count = TPU_COUNT_(tpu_operand_descriptor, TPU_ITEMS_ views), \
                       .parameter_count = TPU_COUNT_(uint32_t, TPU_ITEMS_ words),             \
                       .extent = {TPU_ITEMS_ extents}},                                       \
                      {TPU_ITEMS_ views},                                                     \
                      {TPU_ITEMS_ words}};                                                    \
    tpu_issue_vector(&tpu_command_);                                                          \
  })

#endif  // __ASSEMBLER__

#ifdef __cplusplus
// A core has one thread, which ends with the program. In the runtime, this would link the C
// library's exit handlers into C programs too, and slow their exit.
extern "C" int __cxa_atexit(void (*destroy)(void*), void* object, void* dso);
extern "C" __attribute__((weak)) int __cxa_thread_atexit(void (*destroy)(void*), void* object,
                                                         void* dso) {
  return __cxa_atexit(destroy, object, dso);
}
#endif
