// Start-up code, and what picolibc and C++ need of a platform. A program may replace any function
// that is weak.

// In a section of its own, so that the linker drops it if nothing calls it.
#define OPTIONAL(name) __attribute__((weak, section(".text." #name)))
#define TPU_ENDING_ __attribute__((weak, noreturn))

#include <errno.h>
#include <malloc.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <tpu.h>

TPU_NOTE_(version_note, TPU_NOTE_PROGRAM_, "");

// From tpu.ld and picolibc.
extern char __tls_base[], __heap_break_start[], __heap_break_end[], _end[];
void __libc_init_array(void);
void __libc_fini_array(void);
void __call_exitprocs(int status, void* library) __attribute__((weak));
int __real_vfprintf(FILE* stream, const char* format, va_list arguments);

int main(int count, char** arguments);

// A program with a heap gives its stack the first quarter of the free memory, and the heap the
// rest. So a stack that grows too far always meets the data, where the checks see it.
static char* heap_start(void) {
  const uintptr_t free_bytes = tpu_scalar_bytes() - (uintptr_t)_end;
  return (char*)(((uintptr_t)_end + free_bytes / 4) / 16 * 16);
}

// Debuggers stop unwinding at main.
__attribute__((noreturn)) static void run_main(void) {
  static char* no_arguments[1];
  __libc_init_array();
  exit(main(0, no_arguments));
}

// The platform has set sp to the top of scalar memory, which starts as zeros.
OPTIONAL(_start) void _start(void) {
  __asm__ volatile("mv tp, %0" : : "r"(__tls_base) : "memory");
  if ((uintptr_t)__heap_break_end - (uintptr_t)__heap_break_start == 0) run_main();
  __asm__ volatile("mv sp, %0; jr %1" : : "r"(heap_start()), "r"(run_main) : "memory");
  __builtin_unreachable();
}

void tpu_run_destructors_(int status) {
  if (__call_exitprocs) __call_exitprocs(status, NULL);
  __libc_fini_array();
}

OPTIONAL(_exit) void _exit(int status) { tpu_exit(status); }

OPTIONAL(sbrk) void* sbrk(ptrdiff_t bytes) {
  // The linker keeps this only along with sbrk, which tells _start that there is a heap.
  static size_t used __attribute__((section(".bss.heap_break")));
  char* const start = heap_start();
  if (used + bytes > tpu_scalar_bytes() - (uintptr_t)start) {
    errno = ENOMEM;
    return (void*)-1;
  }
  used += bytes;
  return start + used - bytes;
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

// Text leaves at the end of each line and of each printf, so that the lines of different cores stay
// whole and a fault loses none. Both streams share the buffer, which keeps their order.
static struct {
  long handle;
  long used;
  char text[256];
} console;

void tpu_flush_(void) {
  if (console.used == 0) return;
  TPU_SEMIHOST_(TPU_SYS_WRITE_, console.handle, (long)console.text, console.used);
  console.used = 0;
}

static int put(char c, long handle) {
  if (console.handle != handle) tpu_flush_();
  console.handle = handle;
  console.text[console.used++] = c;
  if (c == '\n' || console.used >= (long)sizeof console.text) tpu_flush_();
  return (unsigned char)c;
}

static int put_output(char c, FILE* stream __attribute__((unused))) { return put(c, 1); }
static int put_error(char c, FILE* stream __attribute__((unused))) { return put(c, 2); }
static int get_nothing(FILE* stream __attribute__((unused))) { return _FDEV_EOF; }
static int flush(FILE* stream __attribute__((unused))) { return tpu_flush_(), 0; }

static FILE output = FDEV_SETUP_STREAM(put_output, get_nothing, flush, _FDEV_SETUP_RW);
static FILE errors = FDEV_SETUP_STREAM(put_error, NULL, flush, _FDEV_SETUP_WRITE);
__attribute__((weak)) FILE* const stdin = &output;
__attribute__((weak)) FILE* const stdout = &output;
__attribute__((weak)) FILE* const stderr = &errors;

int __wrap_vfprintf(FILE* stream, const char* format, va_list arguments) {
  const int length = __real_vfprintf(stream, format, arguments);
  if (stream->flush == flush) tpu_flush_();
  return length;
}

// Simulated time, from the launch.
OPTIONAL(gettimeofday) int gettimeofday(struct timeval* now, void* zone __attribute__((unused))) {
  const long us = tpu_time() / 1000;
  *now = (struct timeval){us / 1000000, us % 1000000};
  return 0;
}

OPTIONAL(times) clock_t times(struct tms* spent) {
  *spent = (struct tms){.tms_utime = tpu_time() / (1000000000 / CLOCKS_PER_SEC)};
  return spent->tms_utime;
}

// C++, under the names of the Itanium ABI. Without exceptions, `new` ends the program if it fails.
__attribute__((weak)) void* __dso_handle;
OPTIONAL(__cxa_pure_virtual) void __cxa_pure_virtual(void) { abort(); }

OPTIONAL(new_aligned) void* _ZnwmSt11align_val_t(size_t bytes, size_t alignment) {
  void* const block = memalign(alignment, bytes ? bytes : 1);
  if (block) return block;
  printf("new: no room for %zu bytes\n", bytes);
  abort();
}
OPTIONAL(new) void* _Znwm(size_t bytes) {
  return _ZnwmSt11align_val_t(bytes, _Alignof(max_align_t));
}
OPTIONAL(delete) void _ZdlPv(void* block) { free(block); }

// The forms for arrays, and those that are also told the size or the alignment.
OPTIONAL(new_array) void* _Znam(size_t bytes) { return _Znwm(bytes); }
OPTIONAL(new_array) void* _ZnamSt11align_val_t(size_t bytes, size_t alignment) {
  return _ZnwmSt11align_val_t(bytes, alignment);
}
#define DELETE_FORM(name) \
  OPTIONAL(delete) void name(void* block) { _ZdlPv(block); }
DELETE_FORM(_ZdaPv)
DELETE_FORM(_ZdlPvm)
DELETE_FORM(_ZdaPvm)
DELETE_FORM(_ZdlPvSt11align_val_t)
DELETE_FORM(_ZdaPvSt11align_val_t)
DELETE_FORM(_ZdlPvmSt11align_val_t)
DELETE_FORM(_ZdaPvmSt11align_val_t)
