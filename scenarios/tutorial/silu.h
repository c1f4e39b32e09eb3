#include <tpu.h>

enum { kTiles = 32, kRows = 256, kColumns = 512, kTileBytes = kRows * kColumns * 2 };

TPU_ARGUMENT(x, TPU_BF16, (kTiles * kRows), kColumns);
TPU_RESULT(y, TPU_BF16, (kTiles * kRows), kColumns);

// clang-format off
TPU_PROGRAM(silu,  // x / (1 + exp(-x)), in place
  v_load(V0, 0),
  v_fsub(V1, 0.0, V0),
  v_exp(V1, V1),
  v_fadd(V1, V1, 1.0),
  v_fdiv(V0, V0, V1),
  v_store(V0, 0));
// clang-format on

TPU_INLINE void apply_silu(tpu_address tile) {
  tpu_vector(silu, TPU_EXTENT(kColumns, kRows),
             TPU_OPERANDS(TPU_VIEW(tile, TPU_BF16, 2, kColumns * 2)));
}
