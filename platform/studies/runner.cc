#include "platform/studies/runner.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <boost/json/parse.hpp>
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/io.hpp>
#include <csignal>
#include <future>
#include <mutex>

#include "support/input_error.h"
#include "support/input_file.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMaxOutputBytes = uint64_t{1} << 30;

}  // namespace

double FinishedRun::NumberAt(std::string_view pointer) const {
  return report.at_pointer(pointer).to_number<double>();
}

Runner::Runner(std::filesystem::path tpuvp, std::filesystem::path work_folder, int jobs)
    : tpuvp_(std::move(tpuvp)), work_folder_(std::move(work_folder)), jobs_(jobs) {
  std::error_code error;
  std::filesystem::create_directories(work_folder_, error);
  if (error) {
    throw InputError(work_folder_.parent_path(), "cannot write results there: " + error.message());
  }
}

Runner::~Runner() {
  std::error_code ignored;
  std::filesystem::remove_all(work_folder_, ignored);
}

FinishedRun Runner::RunOne(RunWords words, int job) const {
  namespace process = boost::process;
  const std::string out = work_folder_ / ("job" + std::to_string(job));
  const std::string errors = out + ".errors";
  std::filesystem::remove(errors);
  words.insert(words.begin(), "run");
  words.insert(words.end(), {"--out", out});
  // A long run must not outlive a study that was killed.
  const auto end_with_parent = [](auto& /*executor*/) { prctl(PR_SET_PDEATHSIG, SIGKILL); };
  process::child child(process::exe = tpuvp_.string(), process::args = words,
                       process::std_in<process::null, process::std_out> process::null,
                       process::std_err > errors, process::extend::on_exec_setup(end_with_parent));
  child.wait();
  // As a shell gives it. Boost's exit_code() would pass a signal's number off as a status.
  const int end = child.native_exit_code();
  const int status = WIFSIGNALED(end) ? 128 + WTERMSIG(end) : WEXITSTATUS(end);
  FinishedRun run{status, {}, ReadInputFile(errors, kMaxOutputBytes)};
  if (run.status == 0)
    run.report = boost::json::parse(ReadInputFile(out + "/report.json", kMaxOutputBytes));
  return run;
}

void Runner::RunAll(const std::vector<RunWords>& runs,
                    const std::function<void(size_t, const FinishedRun&)>& done) const {
  std::mutex mutex;
  size_t next = 0;
  const auto work = [&](int job) {
    std::unique_lock lock(mutex);
    try {
      while (next < runs.size()) {
        const size_t index = next++;
        lock.unlock();
        const FinishedRun run = RunOne(runs[index], job);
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
