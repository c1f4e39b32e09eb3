// c = a x b, of any size and on any array. Cores take turns at blocks of c, and each MXU takes a
// strip of a block's columns. Loading, multiplying and storing overlap through pairs of buffers.

#include <tpu.h>

#ifndef M
#define M 300
#define K 520
#define N 700
#endif
#ifndef TYPE
#define TYPE TPU_BF16
#define RESULT_TYPE TPU_F32
#endif

TPU_ARGUMENT(a, TYPE, M, K);
TPU_ARGUMENT(b, TYPE, K, N);
TPU_RESULT(c, RESULT_TYPE, M, N);

enum { kBytes = TPU_BYTES_OF(TYPE), kBlockRows = 512, kTilesPerStep = 2 };
enum { kLoadQueue = TPU_DMA(0), kStoreQueue = TPU_DMA(1) };
enum { kDrained = 1 };

// Buffers that a copy fills or empties and that the MXUs use. A semaphore has one waiting queue, so
// each MXU has its own `ready`, counting from the one here.
typedef struct {
  long ready;  // The MXUs may use the buffers.
  long used;   // Counts the MXUs that have finished with them.
  tpu_address first, second;
} slot;

static slot new_slot(long first_bytes, long second_bytes) {
  static long next_semaphore = kDrained + 1;
  const long ready = next_semaphore;
  next_semaphore += tpu_mxu_count() + 1;
  return (slot){ready, ready + tpu_mxu_count(), tpu_vmem_alloc(first_bytes),
                tpu_vmem_alloc(second_bytes)};
}

static void hand_to_mxus(long queue, const slot* buffers) {
  for (long mxu = 0; mxu < tpu_mxu_count(); ++mxu) tpu_signal(queue, buffers->ready + mxu, 1);
}

static long block_columns(void) { return tpu_mxu_count() * tpu_mxu_cols(); }
static long step_depth(void) { return kTilesPerStep * tpu_mxu_rows(); }

// Adds a[row.., k..] x b[k.., column..] to the block.
static void step(const slot* operands, const slot* block, long row, long k, long column) {
  const long rows = tpu_min(M - row, kBlockRows);
  const long depth = tpu_min(K - k, step_depth());
  const long columns = tpu_min(N - column, block_columns());
  const long a_pitch = step_depth() * kBytes;
  const long b_pitch = block_columns() * kBytes;

  tpu_wait(kLoadQueue, operands->used, tpu_mxu_count());
  tpu_copy_rows(kLoadQueue, operands->first, a_pitch, a + (row * K + k) * kBytes, K * kBytes, rows,
                depth * kBytes);
  tpu_copy_rows(kLoadQueue, operands->second, b_pitch, b + (k * N + column) * kBytes, N * kBytes,
                depth, columns * kBytes);
  hand_to_mxus(kLoadQueue, operands);

  for (long mxu = 0; mxu < tpu_mxu_count(); ++mxu) {
    const long start = tpu_min(mxu * tpu_mxu_cols(), columns);
    if (k == 0) tpu_wait(TPU_MXU(mxu), block->ready + mxu, 1);
    tpu_wait(TPU_MXU(mxu), operands->ready + mxu, 1);
    tpu_gemm(TPU_MXU(mxu), .acc = block->first + 4 * start, .acc_pitch = 4 * block_columns(),
             .lhs = operands->first, .lhs_pitch = a_pitch, .lhs_type = TYPE,
             .rhs = operands->second + start * kBytes, .rhs_pitch = b_pitch, .rhs_type = TYPE,
             .m = rows, .k = depth, .n = tpu_min(columns - start, tpu_mxu_cols()),
             .accumulate = k > 0);
    tpu_signal(TPU_MXU(mxu), operands->used, 1);
    if (k + depth == K) tpu_signal(TPU_MXU(mxu), block->used, 1);
  }
}

static void store(const slot* block, long row, long column) {
  tpu_wait(kStoreQueue, block->used, tpu_mxu_count());
  tpu_copy_rows(kStoreQueue, c + 4 * (row * N + column), 4 * N, block->first, 4 * block_columns(),
                tpu_min(M - row, kBlockRows), 4 * tpu_min(N - column, block_columns()));
  hand_to_mxus(kStoreQueue, block);
}

int main(void) {
  slot operands[2], blocks[2];
  for (int i = 0; i < 2; ++i) {
    operands[i] =
        new_slot(kBlockRows * step_depth() * kBytes, step_depth() * block_columns() * kBytes);
    blocks[i] = new_slot(kBlockRows * block_columns() * 4, 0);
    // Every buffer starts free.
    tpu_signal(TPU_QUEUE_SCALAR, operands[i].used, tpu_mxu_count());
    hand_to_mxus(TPU_QUEUE_SCALAR, &blocks[i]);
  }

  long turn = 0, steps = 0, stores = 0;
  for (long row = 0; row < M; row += kBlockRows) {
    for (long column = 0; column < N; column += block_columns()) {
      if (turn++ % tpu_core_count() != tpu_core_id()) continue;
      const slot* block = &blocks[stores++ % 2];
      for (long k = 0; k < K; k += step_depth())
        step(&operands[steps++ % 2], block, row, k, column);
      store(block, row, column);
    }
  }

  // Semaphores must end at zero.
  for (int i = 0; i < 2; ++i) {
    tpu_wait(kLoadQueue, operands[i].used, tpu_mxu_count());
    for (long mxu = 0; mxu < tpu_mxu_count(); ++mxu) {
      tpu_wait(TPU_MXU(mxu), blocks[i].ready + mxu, 1);
    }
  }
  tpu_drain(kStoreQueue, kDrained);
  return 0;
}
