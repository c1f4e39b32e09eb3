// Start-up code and the little of the C library that firmware needs. A program may replace any of
// the library's functions with its own.

#include <tpu.h>

// Otherwise GCC turns the loops of memset and memcpy into calls to themselves.
#pragma GCC optimize("no-tree-loop-distribute-patterns")

#define WEAK __attribute__((weak))

TPU_NOTE_(version_note, TPU_NOTE_PROGRAM_, "");

int main(void);

// From tpu.ld.
typedef void (*hook)(void);
extern hook __init_array_start[], __init_array_end[], __fini_array_start[], __fini_array_end[];
extern char __tls_base[];

// The platform has set sp, and scalar memory starts as zeros. Debuggers stop unwinding at main.
void _start(void) {
  __asm__ volatile("mv tp, %0" : : "r"(__tls_base) : "memory");
  for (hook* at = __init_array_start; at != __init_array_end; ++at) (*at)();
  exit(main());
}

void tpu_run_destructors_(void) {
  static hook* next = __fini_array_end;  // A destructor may itself exit.
  while (next != __fini_array_start) (*--next)();
}

tpu_address tpu_vmem_take_(size_t bytes) {
  enum { kAlignment = 512 };
  static size_t used;
  const size_t start = (used + kAlignment - 1) / kAlignment * kAlignment;
  const size_t size = tpu_vmem_bytes();
  if (start > size || bytes > size - start) {
    printf("tpu_vmem_alloc: no room for %zu bytes, with %zu of %zu in use\n", bytes, used, size);
    return 0;
  }
  used = start + bytes;
  return TPU_VMEM_BASE + start;
}

typedef uint64_t __attribute__((may_alias)) word;

WEAK void* memcpy(void* to, const void* from, size_t bytes) {
  char* out = to;
  const char* in = from;
  if (((uintptr_t)out | (uintptr_t)in) % sizeof(word) == 0) {
    for (; bytes >= sizeof(word); bytes -= sizeof(word), out += sizeof(word), in += sizeof(word)) {
      *(word*)out = *(const word*)in;
    }
  }
  while (bytes--) *out++ = *in++;
  return to;
}

WEAK void* memmove(void* to, const void* from, size_t bytes) {
  char* out = to;
  const char* in = from;
  if (out < in) {
    while (bytes--) *out++ = *in++;
  } else {
    while (bytes--) out[bytes] = in[bytes];
  }
  return to;
}

// GCC clears each descriptor with this, so whole words matter.
WEAK void* memset(void* to, int value, size_t bytes) {
  char* out = to;
  char* const end = out + bytes;
  while (out != end && (uintptr_t)out % sizeof(word) != 0) *out++ = value;
  const word pattern = (uint8_t)value * 0x0101010101010101u;
  for (; end - out >= 4 * (long)sizeof(word); out += 4 * sizeof(word)) {
    ((word*)out)[0] = ((word*)out)[1] = ((word*)out)[2] = ((word*)out)[3] = pattern;
  }
  for (; end - out >= (long)sizeof(word); out += sizeof(word)) *(word*)out = pattern;
  while (out != end) *out++ = value;
  return to;
}

WEAK int memcmp(const void* a, const void* b, size_t bytes) {
  for (const uint8_t *x = a, *y = b; bytes--; ++x, ++y) {
    if (*x != *y) return *x - *y;
  }
  return 0;
}

WEAK size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length]) ++length;
  return length;
}
