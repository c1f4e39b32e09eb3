#pragma once

#include <boost/json/value.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "platform/cli/subcommand.h"
#include "platform/studies/cases/study_file.h"
#include "platform/studies/runner.h"

namespace tpuvp {

// What `tpuvp fleet` and `tpuvp serve` do once they have read their file.
struct CaseStudy {
  StudyFile& file;
  std::string command;
  std::vector<std::filesystem::path> inputs;
  // The report comes last. `run` writes any others in the runner's work folder.
  std::vector<std::string> outputs;
  std::function<boost::json::object(const Runner&)> run;
  std::string (*summary)(const boost::json::object& report);
};

// Writes the report and prints its summary. Returns the exit status.
int RunCaseStudy(const CommandLine& line, const CaseStudy& study);

}  // namespace tpuvp
