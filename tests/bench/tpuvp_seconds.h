#pragma once

#include <sys/resource.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "tests/harness/process.h"

namespace tpuvp {

inline double ChildrenSeconds() {
  rusage usage = {};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

// The CPU time of one run of the built tpuvp, which must succeed.
inline double TpuvpSeconds(const std::vector<std::string>& arguments) {
  const double before = ChildrenSeconds();
  const ToolResult run = RunTpuvp(arguments);
  if (run.status != 0) throw std::runtime_error(run.err);
  return ChildrenSeconds() - before;
}

}  // namespace tpuvp
