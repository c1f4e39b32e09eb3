// A driver in the style of real devices: jobs go through a ring of descriptors, the core sleeps,
// and interrupts retire them. One job has a wild pointer, and is tried again. Another waits for a
// signal that never comes, until the watchdog lets it go.

#include <tpu.h>

enum { kJobs = 12, kSlots = 4, kWords = 1024, kJobBytes = 4 * kWords, kCopies = TPU_DMA(0) };
enum { kWildJob = 2, kStuckJob = 9, kWatchdogNs = 20000 };
enum { kInterruptsOn = 1 << 3 };  // mstatus.MIE

TPU_ARGUMENT(x, TPU_F32, kJobs, kWords);
TPU_RESULT(y, TPU_F32, kJobs, kWords);

TPU_SEMAPHORES(done, kSlots);
TPU_SEMAPHORE(gate);

static struct slot {
  tpu_dma_descriptor copy;
  long job;
  bool faulted;
  volatile bool busy;
} ring[kSlots];

static volatile long retired, retries, timeouts;

static void pet_watchdog(void) {
  *(volatile uint64_t*)TPU_CLINT_MTIMECMP = tpu_time() + kWatchdogNs;
}

static void issue(struct slot* slot) {
  tpu_issue_dma(kCopies, &slot->copy);
  tpu_signal(kCopies, done + (slot - ring), 1);
}

// Clearing the fault drops the command, and the queue goes on to its signal.
static void on_fault(void) {
  struct slot* slot = (struct slot*)tpu_fault_descriptor();
  printf("job %ld: fault %ld on queue %ld\n", slot->job, tpu_fault_cause(), tpu_fault_queue());
  slot->faulted = true;
  tpu_set_fault_cause(0);
}

static void on_completion(void) {
  const long semaphore = tpu_irq_semaphore();
  if (!tpu_try(semaphore, 1)) return;
  struct slot* slot = &ring[semaphore - done];
  pet_watchdog();
  if (slot->faulted) {
    slot->faulted = false;
    slot->copy.source = x + slot->job * kJobBytes;
    issue(slot);
    ++retries;
  } else {
    slot->busy = false;
    ++retired;
  }
}

static void on_timeout(void) {
  printf("watchdog: no job has ended for %d ns\n", kWatchdogNs);
  if (++timeouts > 1) abort();
  tpu_signal(TPU_QUEUE_SCALAR, gate, 1);
  pet_watchdog();
}

__attribute__((interrupt("machine"), aligned(4))) static void on_trap(void) {
  const long cause = tpu_mcause();
  assert(cause < 0);  // An interrupt, not an exception.
  if ((uint8_t)cause == TPU_IRQ_FAULT) on_fault();
  if ((uint8_t)cause == TPU_IRQ_SEMAPHORE) on_completion();
  if ((uint8_t)cause == TPU_IRQ_TIMER) on_timeout();
}

// Interrupts are off outside this, so none slips in between a test and the sleep. wfi still wakes.
static void sleep_and_handle(void) {
  __asm__ volatile("wfi; csrs mstatus, %0; csrc mstatus, %0" : : "i"(kInterruptsOn) : "memory");
}

static void submit(long job) {
  struct slot* slot = &ring[job % kSlots];
  while (slot->busy) sleep_and_handle();
  slot->job = job;
  slot->busy = true;
  slot->copy =
      (tpu_dma_descriptor){.source = job == kWildJob ? 0xdead00000000 : x + job * kJobBytes,
                           .destination = y + job * kJobBytes,
                           .row_bytes = kJobBytes};
  if (job == kStuckJob) tpu_wait(kCopies, gate, 1);
  issue(slot);
}

int main(void) {
  if (tpu_core_id() != 0) return 0;
  for (long slot = 0; slot < kSlots; ++slot) tpu_watch(done + slot, 1);
  pet_watchdog();
  tpu_set_mtvec((long)on_trap);
  tpu_set_mie(1L << TPU_IRQ_FAULT | 1L << TPU_IRQ_SEMAPHORE | 1L << TPU_IRQ_TIMER);

  for (long job = 0; job < kJobs; ++job) submit(job);
  while (retired < kJobs) sleep_and_handle();
  printf("%ld jobs, %ld retried, %ld timed out\n", retired, retries, timeouts);
  return 0;
}
