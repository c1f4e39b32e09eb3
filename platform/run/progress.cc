#include "platform/run/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace tpuvp {
namespace {

constexpr int kBarWidth = 20;
constexpr double kLeastShare = 0.01;  // To estimate from.

std::string DurationText(double seconds) {
  const int64_t whole = std::llround(std::ceil(seconds));
  if (whole < 100) return fmt::format("{} s", whole);
  return whole < 6000 ? fmt::format("{} min", (whole + 30) / 60)
                      : fmt::format("{:.1f} h", seconds / 3600);
}

std::string PaceText(std::optional<double> share, double elapsed_seconds) {
  const std::string so_far = DurationText(std::floor(elapsed_seconds)) + " so far";
  if (!share) return so_far;
  const std::string left = DurationText(elapsed_seconds * (1 / std::max(*share, kLeastShare) - 1));
  return fmt::format("{:.<{}} {:2.0f}%, {}", std::string(*share * kBarWidth, '#'), kBarWidth,
                     std::floor(100 * *share),
                     *share < kLeastShare ? so_far : "about " + left + " left");
}

// A line that wraps could not be drawn over.
size_t UsableColumns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

}  // namespace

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

bool Progress::IsShown() { return isatty(STDERR_FILENO) != 0; }

bool Progress::Poll(Cycle now, std::optional<double> share_done) {
  std::fflush(stdout);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  if (elapsed.count() >= 1 && IsShown()) {
    const std::string line =
        fmt::format("{}; {:.3f} ms simulated; Ctrl-C stops", PaceText(share_done, elapsed.count()),
                    now / clock_mhz_ / 1e3);
    fmt::print(stderr, "\r{}\033[K", line.substr(0, UsableColumns()));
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
