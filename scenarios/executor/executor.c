// A dense layer as a service. Launched for each request, it pays for the launch and for fetching
// its weights every time. Resident, it pays once, and then waits at a doorbell for the host's
// requests.

#include <tpu.h>

#ifndef RESIDENT
#define RESIDENT 1
#endif

enum { kSlots = RESIDENT ? 4 : 1, kRows = 4, kInputs = 1024, kOutputs = 512 };

TPU_ARGUMENT(w, TPU_BF16, kInputs, kOutputs);
TPU_ARGUMENT(x, TPU_BF16, kSlots, kRows, kInputs);
TPU_RESULT(y, TPU_F32, kSlots, kRows, kOutputs);

enum { kInBytes = 2 * kRows * kInputs, kOutBytes = 4 * kRows * kOutputs };
enum { kLoads = TPU_DMA(0), kStores = TPU_DMA(1) };

// Semaphores. Each MXU has its own kLoaded and kComputed.
enum { kMaxMxus = 16, kDoorbell = 1, kStored, kLoaded, kComputed = kLoaded + kMaxMxus };

// This core's share of the outputs, and its buffers.
static long first_column, columns;
static tpu_address weights, in, out;

static void set_up(void) {
  columns = kOutputs / tpu_core_count();
  first_column = tpu_core_id() * columns;
  weights = tpu_vmem_alloc(2 * kInputs * columns);
  in = tpu_vmem_alloc(kSlots * kInBytes);
  out = tpu_vmem_alloc(kSlots * kOutBytes);
  tpu_copy_rows(kLoads, weights, 2 * columns, w + 2 * first_column, 2 * kOutputs, kInputs,
                2 * columns);
}

// Only queues the work, so the next request can load while this one is multiplied or stored.
static void serve(long slot) {
  const long mxus = tpu_mxu_count();
  const long share = (columns + mxus - 1) / mxus;
  const tpu_address rows = in + slot * kInBytes;
  const tpu_address sums = out + slot * kOutBytes;
  tpu_dma(kLoads, .source = x + slot * kInBytes, .destination = rows, .row_bytes = kInBytes);
  for (long mxu = 0; mxu < mxus; ++mxu) {
    const long column = mxu * share;
    tpu_signal(kLoads, kLoaded + mxu, 1);
    tpu_wait(TPU_MXU(mxu), kLoaded + mxu, 1);
    tpu_gemm(TPU_MXU(mxu), .acc = sums + 4 * column, .acc_pitch = 4 * columns, .lhs = rows,
             .lhs_pitch = 2 * kInputs, .lhs_type = TPU_BF16, .rhs = weights + 2 * column,
             .rhs_pitch = 2 * columns, .rhs_type = TPU_BF16, .m = kRows, .k = kInputs,
             .n = tpu_min(share, columns - column));
    tpu_signal(TPU_MXU(mxu), kComputed + mxu, 1);
    tpu_wait(kStores, kComputed + mxu, 1);
  }
  tpu_copy_rows(kStores, y + slot * kOutBytes + 4 * first_column, 4 * kOutputs, sums, 4 * columns,
                kRows, 4 * columns);
}

#if RESIDENT
// The host writes a request's number here before it rings, or 0 when there are no more.
TPU_SCALAR_ARGUMENT(mailbox, kSlots);

static void serve_all(void) {
  for (long slot = 0;; slot = (slot + 1) % kSlots) {
    tpu_wait(TPU_QUEUE_SCALAR, kDoorbell, 1);
    if (mailbox[slot] == 0) return;
    serve(slot);
    // The host reuses the slot only after this, which is what keeps its buffers safe.
    tpu_signal(kStores, tpu_remote(TPU_PEER_HOST, 1), 1);
  }
}
#else
static void serve_all(void) { serve(0); }
#endif

int main(void) {
  set_up();
  serve_all();
  tpu_signal(kStores, kStored, 1);
  tpu_wait(TPU_QUEUE_SCALAR, kStored, 1);
  return 0;
}
