/* A driver in plain C. It reaches each chip by 32-bit accesses to its BAR, and sleeps until an
 * interrupt whenever it has to wait. */
#ifndef DRIVER_H
#define DRIVER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { kChips = 2 };

/* The platform has these three. The chips share one interrupt line. */
uint32_t bar_read(void* platform, int chip, uint32_t offset);
void bar_write(void* platform, int chip, uint32_t offset, uint32_t value);
void sleep_until_interrupt(void* platform);

struct driver {
  void* platform;
  /* By chip: the status bits that interrupts have brought, and nobody has waited for yet. */
  uint32_t events[kChips];
};

/* Each returns 0, or prints why not. */
int driver_start(struct driver* driver, uint32_t elf_address, uint32_t elf_bytes);
int driver_run_batch(struct driver* driver);
int driver_await_exit(struct driver* driver);

#ifdef __cplusplus
}
#endif

#endif
