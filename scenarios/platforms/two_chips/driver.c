#include "driver.h"

#include <stdio.h>
#include <tpuvp/bar.h>

enum { kDoorbellSemaphore = 1 };

static void print_fault(void* platform, int chip) {
  fprintf(stderr, "chip %d has failed, with cause %u: ", chip,
          (unsigned)bar_read(platform, chip, TPUVP_REG_FAULT_CAUSE));
  for (uint32_t at = 0; at < TPUVP_FAULT_TEXT_BYTES; ++at) {
    const uint32_t word = bar_read(platform, chip, TPUVP_REG_FAULT_TEXT + at / 4 * 4);
    const int letter = (int)(word >> at % 4 * 8 & 0xff);
    if (letter == 0) break;
    fputc(letter, stderr);
  }
  fputc('\n', stderr);
}

static void handle_interrupt(struct driver* driver) {
  for (int chip = 0; chip < kChips; ++chip) {
    const uint32_t status = bar_read(driver->platform, chip, TPUVP_REG_STATUS);
    driver->events[chip] |= status;
    bar_write(driver->platform, chip, TPUVP_REG_STATUS, status);
    if (status & TPUVP_STATUS_HAS_SIGNAL) bar_read(driver->platform, chip, TPUVP_REG_MAILBOX);
  }
}

static int await(struct driver* driver, int chip, uint32_t event) {
  while ((driver->events[chip] & (event | TPUVP_STATUS_FAILED)) == 0) {
    sleep_until_interrupt(driver->platform);
    handle_interrupt(driver);
  }
  driver->events[chip] &= ~event;
  if ((driver->events[chip] & TPUVP_STATUS_FAILED) == 0) return 0;
  print_fault(driver->platform, chip);
  return -1;
}

int driver_start(struct driver* driver, uint32_t elf_address, uint32_t elf_bytes) {
  void* const platform = driver->platform;
  for (int chip = 0; chip < kChips; ++chip) {
    if (bar_read(platform, chip, TPUVP_REG_ID) != TPUVP_ID) {
      fprintf(stderr, "there is no TPU in slot %d\n", chip);
      return -1;
    }
    bar_write(platform, chip, TPUVP_REG_HOST_ADDRESS, elf_address);
    bar_write(platform, chip, TPUVP_REG_COPY_BYTES, elf_bytes);
    bar_write(platform, chip, TPUVP_REG_CONTROL, TPUVP_COMMAND_LOAD);
  }
  /* A load resets its chip, so none may start until all are loaded. */
  for (int chip = 0; chip < kChips; ++chip) {
    if (await(driver, chip, TPUVP_STATUS_COPIED) != 0) return -1;
  }
  for (int chip = 0; chip < kChips; ++chip) {
    bar_write(platform, chip, TPUVP_REG_CONTROL, TPUVP_COMMAND_START);
  }
  return 0;
}

int driver_run_batch(struct driver* driver) {
  bar_write(driver->platform, 0, TPUVP_REG_DOORBELL, kDoorbellSemaphore);
  return await(driver, kChips - 1, TPUVP_STATUS_HAS_SIGNAL);
}

int driver_await_exit(struct driver* driver) {
  for (int chip = 0; chip < kChips; ++chip) {
    if (await(driver, chip, TPUVP_STATUS_EXITED) != 0) return -1;
  }
  return 0;
}
