#include "silu.h"

TPU_SEMAPHORE(done);

int main(void) {
  const tpu_address tile = tpu_vmem_alloc(kTileBytes);
  for (long i = tpu_core_id(); i < kTiles; i += tpu_core_count()) {
    tpu_dma(TPU_DMA(0), .source = x + i * kTileBytes, .destination = tile, .row_bytes = kTileBytes);
    tpu_drain(TPU_DMA(0), done);
    apply_silu(tile);
    tpu_drain(TPU_QUEUE_VECTOR, done);
    tpu_dma(TPU_DMA(0), .source = tile, .destination = y + i * kTileBytes, .row_bytes = kTileBytes);
    tpu_drain(TPU_DMA(0), done);
  }
  return 0;
}
