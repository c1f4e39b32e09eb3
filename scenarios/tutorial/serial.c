#include "silu.h"

enum { kDone = 1 };

int main(void) {
  const tpu_address tile = tpu_vmem_alloc(kTileBytes);
  for (long i = tpu_core_id(); i < kTiles; i += tpu_core_count()) {
    tpu_dma(TPU_DMA(0), .source = x + i * kTileBytes, .destination = tile, .row_bytes = kTileBytes);
    tpu_drain(TPU_DMA(0), kDone);
    apply_silu(tile);
    tpu_drain(TPU_QUEUE_VECTOR, kDone);
    tpu_dma(TPU_DMA(0), .source = tile, .destination = y + i * kTileBytes, .row_bytes = kTileBytes);
    tpu_drain(TPU_DMA(0), kDone);
  }
  return 0;
}
