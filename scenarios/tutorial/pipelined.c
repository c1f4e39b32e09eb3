#include "silu.h"

#ifndef LAST_USER
#define LAST_USER kStore
#endif
#ifndef BUFFERS
#define BUFFERS 2
#endif

enum { kLoad = TPU_DMA(0), kStore = TPU_DMA(1), kVector = TPU_QUEUE_VECTOR };
enum { kDone = 1, kLoaded, kComputed = kLoaded + BUFFERS, kFree = kComputed + BUFFERS };

int main(void) {
  const tpu_address buffers = tpu_vmem_alloc(BUFFERS * kTileBytes);
  const long tiles = kTiles / tpu_core_count();
  for (long i = 0; i < tiles; ++i) {
    const long slot = i % BUFFERS;
    const tpu_address tile = buffers + slot * kTileBytes;
    const long offset = (tpu_core_id() * tiles + i) * kTileBytes;

    if (i >= BUFFERS) tpu_wait(kLoad, kFree + slot, 1);
    tpu_dma(kLoad, .source = x + offset, .destination = tile, .row_bytes = kTileBytes,
            .done_semaphore = kLoaded + slot);

    tpu_wait(kVector, kLoaded + slot, 1);
    apply_silu(tile);
    tpu_signal(kVector, kComputed + slot, 1);

    tpu_wait(kStore, kComputed + slot, 1);
    tpu_dma(kStore, .source = tile, .destination = y + offset, .row_bytes = kTileBytes);
    if (i + BUFFERS < tiles) tpu_signal(LAST_USER, kFree + slot, 1);
  }
  tpu_drain(kStore, kDone);
  return 0;
}
