#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "platform/cli/subcommand.h"
#include "platform/run/scenario/scenario.h"
#include "support/output_folder.h"

// Where commands write. None replaces its own input, or a user's file that it was not told to.

namespace tpuvp {

// The folder that --out names.
std::filesystem::path OutOption(const CommandLine& line);

// The files that the operand, the options and the scenario name.
std::vector<std::filesystem::path> InputsOf(const CommandLine& line, const Scenario& scenario = {});

OutputFolder HoldFolder(const std::filesystem::path& path, const std::string& command,
                        std::vector<std::filesystem::path> inputs);

// Each writes the file that -o names, or else the operand with another extension.
void WriteElfOutput(const CommandLine& line, std::string_view elf);
void WriteAssemblyOutput(const CommandLine& line, std::string text);

}  // namespace tpuvp
