#pragma once

#include "platform/cli/subcommand.h"
#include "platform/studies/runner.h"
#include "support/output_folder.h"

namespace tpuvp {

inline constexpr Option kJobsOption = {"jobs,j", "N",
                                       "Runs at a time (default: one for each processor)"};

// Starts runs of this very program, among the folder's drafts.
Runner RunnerFor(const CommandLine& line, const OutputFolder& folder);

}  // namespace tpuvp
