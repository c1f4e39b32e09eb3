#include "support/host_threads.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace tpuvp {
namespace {

// Jobs come in bursts, closer together than a sleeping thread can be woken.
constexpr auto kSpinTime = std::chrono::microseconds(50);

// Returns false if the time ran out first.
template <typename Condition>
bool SpinUntil(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace

int ShareOfProcessors(int processes) {
  int share = static_cast<int>(std::thread::hardware_concurrency()) / processes;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    share = std::min(share, CPU_COUNT(&allowed));
  return std::max(share, 1);
}

HostThreads::~HostThreads() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  wakes_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void HostThreads::Share(int64_t parts, const Job& job) {
  while (static_cast<int>(helpers_.size()) < count_ - 1) {
    helpers_.emplace_back(&HostThreads::Help, this, helpers_.size() + 1);
  }
  for (int thread = 0; thread < count_; ++thread) {
    runs_[thread].next = parts * thread / count_;
    runs_[thread].end = parts * (thread + 1) / count_;
  }
  job_ = &job;
  ++job_number_;
  if (asleep_ > 0) {
    const std::lock_guard lock(mutex_);
    wakes_.notify_all();
  }
  TakePart(0);
  ++job_number_;
  while (!SpinUntil([this] { return at_work_ == 0; })) std::this_thread::sleep_for(kSpinTime);
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void HostThreads::TakePart(int thread) noexcept {
  int emptied = 0;
  try {
    (*job_)([&]() -> std::optional<int64_t> {
      for (; emptied < count_; ++emptied) {
        Run& run = runs_[(thread + emptied) % count_];
        if (const int64_t part = run.next++; part < run.end) return part;
      }
      return std::nullopt;
    });
  } catch (...) {
    const std::lock_guard lock(mutex_);
    error_ = std::current_exception();
  }
}

// Returns false if there will be none.
bool HostThreads::AwaitJobAfter(uint64_t number) {
  const auto has_come = [&] { return job_number_ > (number + 1) / 2 * 2; };
  if (SpinUntil(has_come)) return true;
  std::unique_lock lock(mutex_);
  ++asleep_;
  wakes_.wait(lock, [&] { return is_closing_ || has_come(); });
  --asleep_;
  return !is_closing_;
}

void HostThreads::Help(int thread) {
  for (uint64_t number = 0; AwaitJobAfter(number);) {
    // Counted first, so that the owner either waits for this thread or has closed the job.
    ++at_work_;
    number = job_number_;
    if (number % 2 != 0) TakePart(thread);
    --at_work_;
  }
}

}  // namespace tpuvp
