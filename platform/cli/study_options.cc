#include "platform/cli/study_options.h"

#include <algorithm>
#include <thread>

namespace tpuvp {

Runner RunnerFor(const CommandLine& line, const OutputFolder& folder) {
  constexpr uint64_t kMaxJobs = 1024;
  const uint64_t jobs = line.Count("jobs", 1).value_or(std::thread::hardware_concurrency());
  return {std::filesystem::read_symlink("/proc/self/exe"), folder.drafts(),
          static_cast<int>(std::clamp<uint64_t>(jobs, 1, kMaxJobs)),
          line.Has("fast") ? RunWords{"--fast"} : RunWords{}};
}

}  // namespace tpuvp
