#pragma once

#include <boost/json/value.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace tpuvp {

// The words after `tpuvp run`, without --out.
using RunWords = std::vector<std::string>;

struct FinishedRun {
  int status = 0;
  // Null unless the run came to its end, or its program failed.
  boost::json::value report;
  std::string errors;

  // By JSON pointer: "/units/mxu/utilisation".
  double NumberAt(std::string_view pointer) const;
  // Of its failure, in one line.
  std::string Cause() const;
};

// Runs simulations side by side. SystemC elaborates once a process, so each is a process.
class Runner {
 public:
  // Runs write under `work_folder`, and all get the `common_words`.
  Runner(std::filesystem::path tpuvp, std::filesystem::path work_folder, int jobs,
         RunWords common_words = {});

  const std::filesystem::path& work_folder() const { return work_folder_; }

  // Calls `done` for each run as it ends, one call at a time. If that throws, no more runs start.
  void RunAll(const std::vector<RunWords>& runs,
              const std::function<void(size_t, const FinishedRun&)>& done) const;

 private:
  FinishedRun RunOne(RunWords words, int job, int threads) const;

  std::filesystem::path tpuvp_;
  std::filesystem::path work_folder_;
  int jobs_;
  RunWords common_words_;
};

}  // namespace tpuvp
