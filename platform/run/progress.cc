#include "platform/run/progress.h"

#include <fmt/core.h>
#include <unistd.h>

namespace tpuvp {

Progress::Progress(double clock_mhz) : clock_mhz_(clock_mhz) {
  sigemptyset(&interrupt_);
  // A shell starts its background jobs with the signal ignored.
  struct sigaction action = {};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler != SIG_IGN) sigaddset(&interrupt_, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt_, &mask_before_);
}

Progress::~Progress() {
  Erase();
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

bool Progress::Poll(Cycle now) {
  std::fflush(stdout);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  if (elapsed.count() >= 1 && isatty(STDERR_FILENO)) {
    fmt::print(stderr, "\r{:.3f} ms simulated in {:.0f} s; Ctrl-C stops\033[K",
               now / clock_mhz_ / 1e3, elapsed.count());
    shown_ = true;
  }
  const timespec no_wait = {};
  return sigtimedwait(&interrupt_, nullptr, &no_wait) != SIGINT;
}

void Progress::Erase() {
  if (shown_) std::fputs("\r\033[K", stderr);
  shown_ = false;
}

}  // namespace tpuvp
