// When a thread yields, SystemC 2.3.4 tells AddressSanitizer that the kernel's stack is empty. An
// exception thrown in a method process then leaves the frames that it unwinds poisoned, and the
// next call is reported falsely. So this gives the true bounds again before each throw.

#include <pthread.h>
#include <sanitizer/common_interface_defs.h>

#include <cstdint>

// The linker's --wrap fixes these names.
void ClearStackPoison() asm("__real___asan_handle_no_return");
void BeforeThrow() asm("__wrap___asan_handle_no_return");

void BeforeThrow() {
  pthread_attr_t attributes;
  void* bottom = nullptr;
  size_t bytes = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &bottom, &bytes);
  pthread_attr_destroy(&attributes);

  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (frame - reinterpret_cast<uintptr_t>(bottom) < bytes) {
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, bottom, bytes);
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
  }
  ClearStackPoison();
}
