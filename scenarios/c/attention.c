// Fused (flash) attention: softmax(q k^T / sqrt(depth)) v, with no score ever in HBM. Blocks of
// keys and values stream past a block of queries, whose rows keep a running maximum and sum. Each
// MXU takes a band of the queries, and the vector unit serves the bands in turn. Cores split heads.

#include <tpu.h>

#ifndef HEADS
#define HEADS 2
#define LENGTH 600
#define DEPTH 64
#endif

TPU_ARGUMENT(q, TPU_BF16, HEADS, LENGTH, DEPTH);
TPU_ARGUMENT(k, TPU_BF16, HEADS, LENGTH, DEPTH);
TPU_ARGUMENT(v, TPU_BF16, HEADS, LENGTH, DEPTH);
TPU_RESULT(out, TPU_BF16, HEADS, LENGTH, DEPTH);

#define SCALE (1 / __builtin_sqrt(DEPTH))

enum { kBandRows = 128, kKeys = 256, kRowBytes = 2 * DEPTH, kMaxMxus = 16 };
enum { kQueue = TPU_DMA(0) };

// Semaphores. Those that an MXU waits for come one to an MXU.
enum {
  kDrained = 1,
  kFinished,                         // The block's result is in `result`.
  kFree,                             // + slot: counts the MXUs that are done with its keys
  kLoaded = kFree + 2,               // + slot * kMaxMxus + mxu
  kScored = kLoaded + 2 * kMaxMxus,  // + mxu: it has ended all that it was given
  kWeighted = kScored + kMaxMxus,    // + mxu: its weights are written and its totals rescaled
};

static tpu_address queries, keys[2], values[2], scores, weights, totals, result;
static tpu_address maxima, sums, factors;  // One f32 for each query

// Operands: totals, maxima, sums.
TPU_PROGRAM(reset,                                          //
            v_move(V0, 0), v_store(V0, 0), v_store(V0, 2),  //
            v_move(V0, -__builtin_inf()), v_store(V0, 1));

// Operands: scores, weights, maxima, sums, factors.
// clang-format off
TPU_PROGRAM(online_softmax,
  v_load(V0, 2),                // The maximum so far
  v_move(V1, V0),
  v_sweep(0),
    v_load(V2, 0),
    v_fmax(V1, V1, V2),
  v_next(),
  v_reduce_fmax(V1, V1, 0),     // The new maximum
  v_move(V3, 0),
  v_sweep(0),
    v_load(V2, 0),
    v_fsub(V2, V2, V1),
    v_fmul(V2, V2, SCALE),
    v_exp(V2, V2),
    v_store(V2, 1),
    v_fadd(V3, V3, V2),
  v_next(),
  v_reduce_fadd(V3, V3, 0),
  v_fsub(V0, V0, V1),
  v_fmul(V0, V0, SCALE),
  v_exp(V0, V0),                // What the new maximum makes of earlier weights
  v_load(V4, 3),
  v_fmul(V4, V4, V0),
  v_fadd(V4, V4, V3),
  v_store(V1, 2),
  v_store(V4, 3),
  v_store(V0, 4));
// clang-format on

// Operands: a matrix, a number for each of its rows, and the outcome.
TPU_PROGRAM(multiply_rows, v_load(V0, 0), v_load(V1, 1), v_fmul(V0, V0, V1), v_store(V0, 2));
TPU_PROGRAM(divide_rows, v_load(V0, 0), v_load(V1, 1), v_fdiv(V0, V0, V1), v_store(V0, 2));

#define ROWS(base, row, type, columns)                                              \
  TPU_VIEW((base) + (row)*TPU_BYTES_OF(type) * (columns), type, TPU_BYTES_OF(type), \
           TPU_BYTES_OF(type) * (columns))
#define PER_ROW(base, row) TPU_VIEW((base) + 4 * (row), TPU_F32, 0, 4)

// One MXU's queries against one block of keys.
typedef struct {
  long mxu, row, rows, slot, keys;
} band;

static void score(band b) {
  TPU_REGION("scores");
  tpu_wait(TPU_MXU(b.mxu), kLoaded + b.slot * kMaxMxus + b.mxu, 1);
  tpu_gemm(TPU_MXU(b.mxu), .acc = scores + b.row * 4 * kKeys, .acc_pitch = 4 * kKeys,
           .lhs = queries + b.row * kRowBytes, .lhs_pitch = kRowBytes, .lhs_type = TPU_BF16,
           .rhs = keys[b.slot], .rhs_pitch = kRowBytes, .rhs_type = TPU_BF16, .transpose_rhs = 1,
           .m = b.rows, .k = DEPTH, .n = b.keys);
  tpu_signal(TPU_MXU(b.mxu), kScored + b.mxu, 1);
}

static void weigh(band b) {
  TPU_REGION("softmax");
  tpu_wait(TPU_QUEUE_VECTOR, kScored + b.mxu, 1);
  tpu_vector(
      online_softmax, TPU_EXTENT(b.keys, b.rows),
      TPU_OPERANDS(ROWS(scores, b.row, TPU_F32, kKeys), ROWS(weights, b.row, TPU_BF16, kKeys),
                   PER_ROW(maxima, b.row), PER_ROW(sums, b.row), PER_ROW(factors, b.row)));
  tpu_vector(multiply_rows, TPU_EXTENT(DEPTH, b.rows),
             TPU_OPERANDS(ROWS(totals, b.row, TPU_F32, DEPTH), PER_ROW(factors, b.row),
                          ROWS(totals, b.row, TPU_F32, DEPTH)));
  tpu_signal(TPU_QUEUE_VECTOR, kWeighted + b.mxu, 1);
}

static void accumulate(band b) {
  TPU_REGION("values");
  tpu_wait(TPU_MXU(b.mxu), kWeighted + b.mxu, 1);
  tpu_gemm(TPU_MXU(b.mxu), .acc = totals + b.row * 4 * DEPTH, .acc_pitch = 4 * DEPTH,
           .lhs = weights + b.row * 2 * kKeys, .lhs_pitch = 2 * kKeys, .lhs_type = TPU_BF16,
           .rhs = values[b.slot], .rhs_pitch = kRowBytes, .rhs_type = TPU_BF16, .m = b.rows,
           .k = b.keys, .n = DEPTH, .accumulate = 1);
}

static void copy(tpu_address to, tpu_address from, long rows) {
  tpu_dma(kQueue, .source = from, .destination = to, .row_bytes = rows * kRowBytes);
}

// The signal of each load also follows the queue's earlier copies: the queries, and the last
// result.
static void load_keys(long head, long key, long bands) {
  const long slot = key / kKeys % 2;
  const long count = tpu_min(LENGTH - key, kKeys);
  if (key >= 2 * kKeys) tpu_wait(kQueue, kFree + slot, bands);
  copy(keys[slot], k + (head * LENGTH + key) * kRowBytes, count);
  copy(values[slot], v + (head * LENGTH + key) * kRowBytes, count);
  for (long mxu = 0; mxu < bands; ++mxu) tpu_signal(kQueue, kLoaded + slot * kMaxMxus + mxu, 1);
}

static void attend(long head, long first, long rows) {
  const long bands = (rows + kBandRows - 1) / kBandRows;
  copy(queries, q + (head * LENGTH + first) * kRowBytes, rows);
  load_keys(head, 0, bands);
  tpu_vector(reset, TPU_EXTENT(DEPTH, rows),
             TPU_OPERANDS(ROWS(totals, 0, TPU_F32, DEPTH), PER_ROW(maxima, 0), PER_ROW(sums, 0)));

  for (long key = 0; key < LENGTH; key += kKeys) {
    if (key + kKeys < LENGTH) load_keys(head, key + kKeys, bands);
    for (long mxu = 0; mxu < bands; ++mxu) {
      const long row = mxu * kBandRows;
      const band b = {mxu, row, tpu_min(rows - row, kBandRows), key / kKeys % 2,
                      tpu_min(LENGTH - key, kKeys)};
      score(b);
      weigh(b);
      accumulate(b);
      if (key + 2 * kKeys < LENGTH) tpu_signal(TPU_MXU(mxu), kFree + b.slot, 1);
    }
  }

  for (long mxu = 0; mxu < bands; ++mxu) {
    tpu_signal(TPU_MXU(mxu), kScored + mxu, 1);
    tpu_wait(TPU_QUEUE_VECTOR, kScored + mxu, 1);
  }
  tpu_vector(divide_rows, TPU_EXTENT(DEPTH, rows),
             TPU_OPERANDS(ROWS(totals, 0, TPU_F32, DEPTH), PER_ROW(sums, 0),
                          ROWS(result, 0, TPU_BF16, DEPTH)));
  tpu_signal(TPU_QUEUE_VECTOR, kFinished, 1);
  tpu_wait(kQueue, kFinished, 1);
  copy(out + (head * LENGTH + first) * kRowBytes, result, rows);
}

int main(void) {
  const long rows = tpu_mxu_count() * kBandRows;
  for (int slot = 0; slot < 2; ++slot) {
    keys[slot] = tpu_vmem_alloc(kKeys * kRowBytes);
    values[slot] = tpu_vmem_alloc(kKeys * kRowBytes);
  }
  queries = tpu_vmem_alloc(rows * kRowBytes);
  result = tpu_vmem_alloc(rows * kRowBytes);
  scores = tpu_vmem_alloc(rows * 4 * kKeys);
  weights = tpu_vmem_alloc(rows * 2 * kKeys);
  totals = tpu_vmem_alloc(rows * 4 * DEPTH);
  maxima = tpu_vmem_alloc(rows * 4);
  sums = tpu_vmem_alloc(rows * 4);
  factors = tpu_vmem_alloc(rows * 4);

  for (long head = tpu_core_id(); head < HEADS; head += tpu_core_count()) {
    for (long first = 0; first < LENGTH; first += rows) {
      attend(head, first, tpu_min(LENGTH - first, rows));
    }
  }
  tpu_drain(kQueue, kDrained);
  return 0;
}
