#include "silu.h"

#ifndef LAST_USER
#define LAST_USER kStore
#endif
#ifndef BUFFERS
#define BUFFERS 2
#endif

enum { kLoad = TPU_DMA(0), kStore = TPU_DMA(1), kVector = TPU_QUEUE_VECTOR };
TPU_SEMAPHORES(loaded, BUFFERS);
TPU_SEMAPHORES(computed, BUFFERS);
TPU_SEMAPHORES(freed, BUFFERS);
TPU_SEMAPHORE(done);

int main(void) {
  const tpu_address buffers = tpu_vmem_alloc(BUFFERS * kTileBytes);
  const long tiles = kTiles / tpu_core_count();
  for (long i = 0; i < tiles; ++i) {
    const long slot = i % BUFFERS;
    const tpu_address tile = buffers + slot * kTileBytes;
    const long offset = (tpu_core_id() * tiles + i) * kTileBytes;

    if (i >= BUFFERS) tpu_wait(kLoad, freed + slot, 1);
    tpu_dma(kLoad, .source = x + offset, .destination = tile, .row_bytes = kTileBytes,
            .done_semaphore = loaded + slot);

    tpu_wait(kVector, loaded + slot, 1);
    apply_silu(tile);
    tpu_signal(kVector, computed + slot, 1);

    tpu_wait(kStore, computed + slot, 1);
    tpu_dma(kStore, .source = tile, .destination = y + offset, .row_bytes = kTileBytes);
    if (i + BUFFERS < tiles) tpu_signal(LAST_USER, freed + slot, 1);
  }
  tpu_drain(kStore, done);
  return 0;
}
