#pragma once

#include <filesystem>

#include "platform/cli/subcommand.h"
#include "platform/studies/runner.h"

namespace tpuvp {

inline constexpr Option kJobsOption = {"jobs,j", "N",
                                       "Runs at a time (default: one for each processor)"};

// Starts runs of this very program, in a folder of its own below `out`.
Runner RunnerFor(const CommandLine& line, const std::filesystem::path& out);

}  // namespace tpuvp
