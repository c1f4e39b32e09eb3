#pragma once

#include <optional>
#include <string>

#include "platform/cli/subcommand.h"
#include "platform/run/scenario/scenario.h"

namespace tpuvp {

inline constexpr Option kChipOption = {
    "chip", "NAME|FILE", "A shipped chip, a chip file or a report.json (default v5e)"};
inline constexpr Option kTopologyOption = {
    "topology", "XxY[xZ]", "The chips' torus (default: as the program was built, or one chip)"};
inline constexpr Option kSetOption = {"set", "KEY=VALUE", "Override a key of the chip",
                                      /*repeats=*/true};
inline constexpr Option kDefineOption = {
    "define,D", "NAME[=VALUE]", "A symbol for assembly or C, or a model's workload, type or size",
    /*repeats=*/true};
inline constexpr Option kSymbolOption = {"define,D", "NAME[=VALUE]", "A symbol for assembly or C",
                                         /*repeats=*/true};
inline constexpr Option kFastOption = {
    "fast", "", "When timing only, skip chips that do alike and loops that have settled"};
inline constexpr Option kDumpOption = {
    "dump", "PATTERN", "Save a model's intermediate tensors whose scope or SSA name matches",
    /*repeats=*/true};

std::vector<Setting> SettingsOf(const CommandLine& line);

// Overrides the scenario with those of the options above that were given.
void ApplySharedOptions(const CommandLine& line, Scenario& scenario);

// A file's bounds are for the run that it describes. If an option makes that another run, this
// drops them and returns a notice.
std::optional<std::string> DropBoundsOfAnotherRun(const CommandLine& line,
                                                  std::vector<ReportBound>& bounds);

}  // namespace tpuvp
