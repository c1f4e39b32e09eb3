#include "platform/studies/runner.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <future>
#include <mutex>

#include "support/external_tool.h"
#include "support/host_threads.h"
#include "support/input_file.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMaxOutputBytes = uint64_t{1} << 30;

}  // namespace

double FinishedRun::NumberAt(std::string_view pointer) const {
  return report.at_pointer(pointer).to_number<double>();
}

std::string FinishedRun::Cause() const {
  const std::string line = errors.substr(0, errors.find('\n'));
  return line.empty() ? "the run ended with status " + std::to_string(status) : line;
}

Runner::Runner(std::filesystem::path tpuvp, std::filesystem::path work_folder, int jobs,
               RunWords common_words)
    : tpuvp_(std::move(tpuvp)),
      work_folder_(std::move(work_folder)),
      jobs_(jobs),
      common_words_(std::move(common_words)) {}

FinishedRun Runner::RunOne(RunWords words, int job, int threads) const {
  const std::filesystem::path out = work_folder_ / ("job" + std::to_string(job));
  std::filesystem::remove_all(out);
  words.insert(words.begin(), {tpuvp_, "run"});
  words.insert(words.end(), common_words_.begin(), common_words_.end());
  words.insert(words.end(), {"--out", out, "--quiet", "--threads", std::to_string(threads)});
  const ToolResult result = RunTool(std::move(words));
  FinishedRun run{result.status, {}, result.err};
  if (std::filesystem::exists(out / "report.json")) {
    run.report = boost::json::parse(ReadInputFile(out / "report.json", kMaxOutputBytes));
  }
  return run;
}

void Runner::RunAll(const std::vector<RunWords>& runs,
                    const std::function<void(size_t, const FinishedRun&)>& done) const {
  const int threads = ShareOfProcessors(std::clamp<size_t>(runs.size(), 1, jobs_));
  std::mutex mutex;
  size_t next = 0;
  const auto work = [&](int job) {
    std::unique_lock lock(mutex);
    try {
      while (next < runs.size()) {
        const size_t index = next++;
        lock.unlock();
        const FinishedRun run = RunOne(runs[index], job, threads);
        lock.lock();
        done(index, run);
      }
    } catch (...) {
      if (!lock) lock.lock();
      next = runs.size();
      throw;
    }
  };
  std::vector<std::future<void>> jobs;
  for (int job = 0; job < jobs_; ++job) jobs.push_back(std::async(std::launch::async, work, job));
  for (std::future<void>& job : jobs) job.get();
}

}  // namespace tpuvp
