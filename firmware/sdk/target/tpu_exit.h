#pragma once

// The ways to end a program. They are inline, so that a failure names the line that called them.

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <tpu_isa.h>

#ifdef __cplusplus
extern "C" {
#endif

// RISC-V semihosting reaches the host even when the program has a trap handler, unlike ecall.
#define TPU_SEMIHOST_(operation, ...)                                                         \
  do {                                                                                        \
    const long tpu_block_[] = {__VA_ARGS__};                                                  \
    register long tpu_a0_ __asm__("a0") = operation;                                          \
    register const long* tpu_a1_ __asm__("a1") = tpu_block_;                                  \
    __asm__ volatile(                                                                         \
        ".option push; .option norvc; slli x0, x0, 0x1f; ebreak; srai x0, x0, 7; .option pop" \
        : "+r"(tpu_a0_)                                                                       \
        : "r"(tpu_a1_), "m"(tpu_block_)                                                       \
        : "memory");                                                                          \
  } while (0)

enum { TPU_SYS_WRITE_ = 0x05, TPU_SYS_EXIT_ = 0x18, TPU_APPLICATION_EXIT_ = 0x20026 };

// Calls that are not inlined, such as those from the C library, go to tpu_runtime.c.
#ifndef TPU_ENDING_
#define TPU_ENDING_ extern inline __attribute__((gnu_inline, always_inline, artificial, noreturn))
#endif

void tpu_run_destructors_(int status);
void tpu_flush_(void);

// As _Exit. Any status but 0 fails the run.
TPU_ENDING_ void tpu_exit(int status) {
  tpu_flush_();
  TPU_SEMIHOST_(TPU_SYS_EXIT_, TPU_APPLICATION_EXIT_, status);
  __builtin_unreachable();
}

TPU_ENDING_ void exit(int status) {
  tpu_run_destructors_(status);
  tpu_exit(status);
}

TPU_ENDING_ void abort(void) { tpu_exit(134); }

// What picolibc's assert calls.
TPU_ENDING_ void __assert_func(const char* file, int line, const char* function,
                               const char* condition) {
  (void)function;
  printf("%s:%d: assertion failed: %s\n", file, line, condition);
  abort();
}

#ifdef __cplusplus
}
#endif
