#pragma once

#include <string>
#include <vector>

namespace tpuvp {

struct ProcessResult {
  int status = 0;  // The exit status, or 128 plus the signal that killed it.
  std::string out;
  std::string err;
};

// Runs a program from PATH, with no shell and no input, and waits for it.
ProcessResult RunProcess(const std::vector<std::string>& command);

// Runs the built tpuvp. The test's target needs add_dependencies(TARGET tpuvp).
ProcessResult RunTpuvp(std::vector<std::string> arguments);

}  // namespace tpuvp
