// Exact number-theoretic transforms as products of bytes; see docs/studies/ntt.md. An index is
// three digits (a, b, c). Each stage transforms the innermost digit and moves it to the outside:
//   x[a][b][c] -> [c][b][a] -> [ka][c][b] -> [kb][ka][c] -> y[kc][kb][ka]

#include "field.h"

#ifndef LOG_POINTS
#define LOG_POINTS 12
#endif
#ifndef BATCH
#define BATCH 3
#endif
#ifndef MULTI_PRECISION
#define MULTI_PRECISION 0
#endif

#define POINTS (1 << LOG_POINTS)
_Static_assert(LOG_POINTS >= 12 && LOG_POINTS <= 16, "LOG_POINTS must be 12 to 16");
_Static_assert(MODULUS % POINTS == 1, "MODULUS must be 1 modulo the number of points");

TPU_ARGUMENT(x, TPU_U32, BATCH, POINTS);
TPU_RESULT(y, TPU_U32, BATCH, POINTS);

enum { kA = 1 << (LOG_POINTS + 2) / 3, kB = 1 << (LOG_POINTS + 1) / 3, kC = 1 << LOG_POINTS / 3 };
enum { kStages = 3, kBytes = 4 * POINTS };
static const long kRadix[kStages] = {kA, kB, kC};

// All that differs between the arrays: the type of the factors, and the words in which a sum comes.
#if MULTI_PRECISION
enum { kFactorType = TPU_U32, kSumWords = 2 };
#define LOAD_SUM v_load(V0, 0), v_load(V1, 1)
#else
enum { kFactorType = TPU_U8, kSumWords = 4 };
#define LOAD_SUM REBUILD_SHORT_SUM
#endif
enum { kFactorBytes = TPU_BYTES_OF(kFactorType), kFactorPieces = 4 / kFactorBytes };

TPU_PROGRAM(copy, v_load(V0, 0), v_store(V0, 1));
// The twiddle is multiplied in by Shoup's method. The next stage takes any 32 bits, so the result
// can stay below twice the modulus.
TPU_PROGRAM(reduce_and_twiddle, LOAD_SUM, MONTGOMERY_REDUCE, v_add(V0, V0, MODULUS), v_load(V1, 5),
            v_load(V2, 6), v_mul(V1, V0, V1), v_mulhu(V2, V0, V2), v_mul(V2, V2, MODULUS),
            v_sub(V0, V1, V2), v_store(V0, 4));
TPU_PROGRAM(reduce, LOAD_SUM, MONTGOMERY_REDUCE, ADD_MODULUS_IF_NEGATIVE, v_store(V0, 4));

// Blocks of transforms go through a pipeline: load, transpose, multiply and reduce for each stage,
// and store. A block keeps one slot all the way, and there is a slot for each phase.
enum { kBlockTransforms = (1 << 16) / POINTS, kBlockBytes = kBlockTransforms * kBytes };
enum { kPhases = 3 + 2 * kStages };
enum { kBlocks = (BATCH + kBlockTransforms - 1) / kBlockTransforms };
enum { kLoadQueue = TPU_DMA(0), kStoreQueue = TPU_DMA(1), kDrained = 1 };
// A slot's semaphores, one for each queue that waits for its turn.
enum { kLoadTurn, kStoreTurn, kVectorTurn, kMxuTurn };

typedef struct {
  tpu_address data, sums;
  long turns;  // Its first semaphore.
  long first, transforms;
} slot;

static slot slots[kPhases];
static tpu_address factors[kStages], twiddles[kStages];
static uint32_t powers[POINTS], staging[2 * POINTS + 4 * kA * kA];

static tpu_address keep_staged(long bytes) {
  const tpu_address table = tpu_vmem_alloc(bytes);
  copy_and_wait(table, (uintptr_t)staging, bytes, kDrained);
  return table;
}

// A stage's matrix, [piece][output][input][byte of the input].
static tpu_address make_factors(long radix) {
  for (long k = 0; k < radix; ++k) {
    for (long j = 0; j < 4 * radix; ++j) {
      const uint32_t weight = weight_of_byte(powers[j / 4 * k % radix * (POINTS / radix)], j % 4);
      for (long piece = 0; piece < kFactorPieces; ++piece) {
        const long index = (piece * radix + k) * 4 * radix + j;
        memcpy((char*)staging + index * kFactorBytes, (const char*)&weight + piece, kFactorBytes);
      }
    }
  }
  return keep_staged(16 * radix * radix);
}

// For each result of a stage its twiddle, and then each twiddle x 2^32 / MODULUS.
static tpu_address make_twiddles(long stage) {
  for (unsigned long i = 0; i < POINTS; ++i) {
    const long exponent =
        stage == 0 ? i / (kB * kC) * (i % kB * kC + i / kB % kC) : i / (kA * kC) * (i % kC) * kA;
    staging[i] = powers[exponent];
    staging[POINTS + i] = ((uint64_t)powers[exponent] << 32) / MODULUS;
  }
  return keep_staged(2 * kBytes);
}

static void prepare(void) {
  TPU_REGION("tables");
  list_powers(powers, POINTS);
  for (long stage = 0; stage < kStages; ++stage) {
    factors[stage] = make_factors(kRadix[stage]);
    twiddles[stage] = stage + 1 < kStages ? make_twiddles(stage) : twiddles[0];
  }
  for (long i = 0; i < tpu_min(kPhases, kBlocks); ++i) {
    slots[i] = (slot){.data = tpu_vmem_alloc(kBlockBytes),
                      .sums = tpu_vmem_alloc(kBlockBytes * kSumWords),
                      .turns = kDrained + 1 + i * (kMxuTurn + tpu_mxu_count())};
  }
}

static void hand_to_mxus(const slot* block) {
  for (long mxu = 0; mxu < tpu_mxu_count(); ++mxu) {
    tpu_signal(TPU_QUEUE_VECTOR, block->turns + kMxuTurn + mxu, 1);
  }
}

// Descriptors are static: building them anew would make the scalar core the slowest unit.
typedef struct {
  tpu_vector_descriptor head;
  tpu_operand_descriptor operands[7];
} vector_command;

TPU_INLINE void run_on_block(vector_command* command, const uint64_t* program, const slot* block,
                             long signals) {
  command->head.program = (uintptr_t)program;
  command->head.extent[2] = block->transforms;
  tpu_wait(TPU_QUEUE_VECTOR, block->turns + kVectorTurn, signals);
  tpu_issue_vector(command);
}

// The copy swaps a and b, which leaves a plain transposition of [b, a] and [c].
static void load(slot* block, long index) {
  block->first = index * kBlockTransforms;
  block->transforms = tpu_min(BATCH - block->first, kBlockTransforms);
  if (index >= kPhases) tpu_wait(kLoadQueue, block->turns + kLoadTurn, 1);
  static tpu_dma_descriptor swap = {.row_bytes = 4 * kC,
                                    .rank = 3,
                                    .count = {kB, kA},
                                    .source_stride = {4 * kC, 4 * kC * kB, kBytes},
                                    .destination_stride = {4 * kC * kA, 4 * kC, kBytes}};
  swap.source = x + block->first * kBytes;
  swap.destination = block->sums;
  swap.count[2] = block->transforms;
  swap.done_semaphore = block->turns + kVectorTurn;
  tpu_issue_dma(kLoadQueue, &swap);
}

static void transpose(const slot* block) {
  static vector_command command = {
      {.rank = 3, .operand_count = 2, .extent = {kA * kB, kC}},
      {TPU_VIEW(0, TPU_U32, 4 * kC, 4, kBytes), TPU_VIEW(0, TPU_U32, 4, 4 * kA * kB, kBytes)}};
  command.operands[0].address = block->sums;
  command.operands[1].address = block->data;
  run_on_block(&command, copy, block, 1);
  hand_to_mxus(block);
}

// The data's bytes are the weights and the factors stream, so that the sums come out transposed:
// [word][output][transform][column]. MXUs take turns at tiles of the data.
TPU_INLINE void multiply(const slot* block, long stage) {
  const long depth = 4 * kRadix[stage], columns = POINTS / kRadix[stage];
  const long mxus = tpu_mxu_count(), width = tpu_min(columns, tpu_mxu_cols());
  assert(columns % width == 0);
  for (long mxu = 0; mxu < mxus; ++mxu) tpu_wait(TPU_MXU(mxu), block->turns + kMxuTurn + mxu, 1);
  tpu_matmul_descriptor tile = {.m = kFactorPieces * kRadix[stage],
                                .n = width,
                                .acc_pitch = kBlockBytes / kRadix[stage],
                                .lhs_pitch = depth * kFactorBytes,
                                .rhs_pitch = depth,
                                .lhs_type = kFactorType,
                                .rhs_type = TPU_U8,
                                .transpose_rhs = 1};
  const tpu_address sums = block->sums, end = sums + block->transforms * 4 * columns;
  for (long k = 0; k < depth; k += tpu_mxu_rows()) {
    tile.k = tpu_min(depth - k, tpu_mxu_rows());
    tile.lhs = factors[stage] + k * kFactorBytes;
    tile.accumulate = k > 0;
    tpu_address data = block->data + k;
    long queue = TPU_MXU(0);
    for (tpu_address acc = sums; acc < end; acc += 4 * width, data += width * depth) {
      tile.acc = acc;
      tile.rhs = data;
      tpu_issue_matmul(queue, &tile);
      if (++queue == TPU_MXU(mxus)) queue = TPU_MXU(0);
    }
  }
  for (long mxu = 0; mxu < mxus; ++mxu) tpu_signal(TPU_MXU(mxu), block->turns + kVectorTurn, 1);
}

#define SUMS(radix) TPU_VIEW(0, TPU_U32, 4, kBlockBytes / (radix), kBytes / (radix))
#define ROWS(radix, transform_bytes) TPU_VIEW(0, TPU_U32, 4, kBytes / (radix), transform_bytes)
#define REDUCTION(radix)                                                                       \
  {                                                                                            \
    {.rank = 3, .operand_count = 7, .extent = {POINTS / (radix), radix}}, {                    \
      SUMS(radix), SUMS(radix), SUMS(radix), SUMS(radix), ROWS(radix, kBytes), ROWS(radix, 0), \
          ROWS(radix, 0)                                                                       \
    }                                                                                          \
  }

TPU_INLINE void reduce_sums(const slot* block, long stage) {
  static vector_command commands[kStages] = {REDUCTION(kA), REDUCTION(kB), REDUCTION(kC)};
  tpu_operand_descriptor* operands = commands[stage].operands;
#pragma GCC unroll 4
  for (long word = 0; word < 4; ++word) {
    operands[word].address = block->sums + word % kSumWords * kBlockBytes;
  }
  operands[4].address = block->data;
  operands[5].address = twiddles[stage];
  operands[6].address = twiddles[stage] + kBytes;
  const bool is_last = stage + 1 == kStages;
  run_on_block(&commands[stage], is_last ? reduce : reduce_and_twiddle, block, tpu_mxu_count());
  if (is_last) {
    tpu_signal(TPU_QUEUE_VECTOR, block->turns + kStoreTurn, 1);
  } else {
    hand_to_mxus(block);
  }
}

static void store(const slot* block, long index) {
  tpu_wait(kStoreQueue, block->turns + kStoreTurn, 1);
  static tpu_dma_descriptor back;
  back.source = block->data;
  back.destination = y + block->first * kBytes;
  back.row_bytes = block->transforms * kBytes;
  back.done_semaphore = index + kPhases < kBlocks ? block->turns + kLoadTurn : 0;
  tpu_issue_dma(kStoreQueue, &back);
}

// The slot of a block, or none past either end of the batch.
TPU_INLINE slot* slot_of(unsigned long index) {
  return index < kBlocks ? &slots[index % kPhases] : NULL;
}

int main(void) {
  if (tpu_core_id() != 0) return 0;
  prepare();
  TPU_REGION("transform");
  // What a step issues waits only for the step before, so all units work at once.
  for (long step = 0; step < kBlocks + kPhases - 1; ++step) {
    slot* block;
    if ((block = slot_of(step))) load(block, step);
    if ((block = slot_of(step - 1))) transpose(block);
#pragma GCC unroll 3
    for (long stage = 0; stage < kStages; ++stage) {
      if ((block = slot_of(step - 2 - 2 * stage))) multiply(block, stage);
      if ((block = slot_of(step - 3 - 2 * stage))) reduce_sums(block, stage);
    }
    if ((block = slot_of(step - (kPhases - 1)))) store(block, step - (kPhases - 1));
  }
  tpu_drain(kStoreQueue, kDrained);
  return 0;
}
