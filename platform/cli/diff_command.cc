#include <fmt/core.h>

#include "platform/analysis/diff/run_diff.h"
#include "platform/cli/subcommand.h"

namespace tpuvp {

Subcommand DiffCommand() {
  return {"diff",
          "BEFORE AFTER",
          "Show what changed between two runs: chip keys, totals and operations",
          R"(
  tpuvp diff out_v5e out_v6e
  tpuvp diff old/report.json new/report.json --all
)",
          {{"all", "", "List every change, not only the largest"}},
          [](const CommandLine& line) {
            fmt::print("{}", DiffText(ReadRunSummary(*line.operand),
                                      ReadRunSummary(line.more_operands.front()), line.Has("all")));
            return 0;
          }};
}

}  // namespace tpuvp
