#pragma once

#include <stddef.h>
#include <tpu_isa.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

// Any status but 0 fails the run.
__attribute__((noreturn)) TPU_INLINE void tpu_exit(int status) {
  register long a0 __asm__("a0") = status;
  register long a7 __asm__("a7") = 93;
  __asm__ volatile("ecall" : : "r"(a0), "r"(a7) : "memory");
  __builtin_unreachable();
}

void tpu_run_destructors_(void);

__attribute__((noreturn)) TPU_INLINE void tpu_end_(int status) {
  tpu_run_destructors_();
  tpu_exit(status);
}

#define exit(status) tpu_end_(status)
#define abort() tpu_exit(134)
