#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace tpuvp {

// The processors that this process may use, if it shares the machine evenly with so many others.
int ShareOfProcessors(int processes);

// Threads that help their owner with short jobs. They start at the first job. One that the system
// is slow to wake misses a job, and never holds it up.
class HostThreads {
 public:
  // Gives a part of the job that no thread has taken yet, if there is one.
  using NextPart = std::function<std::optional<int64_t>()>;
  using Job = std::function<void(const NextPart&)>;

  // The owner is one of them.
  explicit HostThreads(int count) : count_(count), runs_(new Run[count]) {}
  HostThreads(const HostThreads&) = delete;
  HostThreads& operator=(const HostThreads&) = delete;
  ~HostThreads();

  // Calls `job` on this thread and on some others, and returns when all have. Each thread takes the
  // same parts from one job to the next where it can, and so finds their data in its cache.
  void Share(int64_t parts, const Job& job);

 private:
  // The parts that one thread takes first.
  struct alignas(64) Run {
    std::atomic<int64_t> next{0};
    int64_t end = 0;
  };

  void Help(int thread);
  bool AwaitJobAfter(uint64_t number);
  void TakePart(int thread) noexcept;

  const int count_;
  const std::unique_ptr<Run[]> runs_;
  std::vector<std::thread> helpers_;
  const Job* job_ = nullptr;
  std::exception_ptr error_;
  // Odd while a job is open.
  std::atomic<uint64_t> job_number_{0};
  std::atomic<int> at_work_{0};
  std::atomic<int> asleep_{0};
  bool is_closing_ = false;
  std::mutex mutex_;
  std::condition_variable wakes_;
};

}  // namespace tpuvp
