// Sums a row from every chip, on every chip, around a ring. Each part of the row first goes round
// collecting its sum, and then goes round again to be shared.

#include <tpu.h>

#ifndef CHIPS
#define CHIPS 4
#endif

enum { kPartLength = 4096, kPartBytes = 4 * kPartLength, kSteps = CHIPS - 1, kCopies = TPU_DMA(0) };

TPU_SHARDED_ARGUMENT(x, TPU_F32, CHIPS, CHIPS, (CHIPS * kPartLength));
TPU_RESULT(sum, TPU_F32, (CHIPS * kPartLength));

// Copies can overtake each other, so each step has a semaphore of its own.
TPU_SEMAPHORES(collected, kSteps);
TPU_SEMAPHORES(shared, kSteps);
TPU_SEMAPHORE(added);
TPU_SEMAPHORE(drained);

TPU_PROGRAM(add, v_load(V0, 0), v_load(V1, 1), v_fadd(V0, V0, V1), v_store(V0, 0));

// Every chip allocates alike, so an address here is the same buffer on the next.
static tpu_address row, inbox;

static tpu_address part(long behind) {
  return row + (tpu_chip_id() + CHIPS - behind) % CHIPS * kPartBytes;
}

static void send(tpu_address from, tpu_address to, long semaphore) {
  tpu_dma(kCopies, .source = from, .destination = to, .row_bytes = kPartBytes,
          .peer = tpu_peer((tpu_chip_id() + 1) % CHIPS, 0), .arrival_semaphore = semaphore);
}

int main(void) {
  assert(tpu_chip_count() == CHIPS);
  if (tpu_core_id() != 0) return 0;
  row = tpu_vmem_alloc(CHIPS * kPartBytes);
  inbox = tpu_vmem_alloc(kSteps * kPartBytes);
  tpu_dma(kCopies, .source = x, .destination = row, .row_bytes = CHIPS * kPartBytes);
  tpu_drain(kCopies, drained);

  for (long step = 0; step < kSteps; ++step) {
    const tpu_address slot = inbox + step * kPartBytes;
    send(part(step), slot, collected + step);
    tpu_wait(TPU_QUEUE_VECTOR, collected + step, 1);
    tpu_vector(
        add, TPU_EXTENT(128, kPartLength / 128),
        TPU_OPERANDS(TPU_VIEW(part(step + 1), TPU_F32, 4, 512), TPU_VIEW(slot, TPU_F32, 4, 512)));
    tpu_signal(TPU_QUEUE_VECTOR, added, 1);
    tpu_wait(kCopies, added, 1);
  }

  // A finished sum may overwrite the next chip's part, since that part has gone into it.
  for (long step = 0; step < kSteps; ++step) {
    send(part(step - 1), part(step - 1), shared + step);
    tpu_wait(kCopies, shared + step, 1);
  }
  tpu_dma(kCopies, .source = row, .destination = sum, .row_bytes = CHIPS * kPartBytes);
  tpu_drain(kCopies, drained);
  return 0;
}
