#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/arch/chip/topology.h"
#include "models/arch/program/mesh.h"
#include "models/arch/program/program_image.h"
#include "platform/run/scenario/scenario.h"

namespace tpuvp {

// The chips that a scenario asks for: one, if neither it nor a report as its chip has a topology.
struct ChipsAsked {
  ChipConfig chip;
  Topology topology;
};

// Throws InputError.
ChipsAsked ResolveTarget(const Scenario& scenario);

// A scenario's program, and the chips that it has been found to fit.
struct LoadedProgram {
  ChipConfig chip;
  Topology topology;
  ProgramImage image;
  Mesh mesh;
  std::string elf;  // Only for a debugger, since it holds every constant again.
};

// `input_options` are those of BindArguments. For a debugger, give the folder in which it will find
// the SDK's sources. Throws InputError.
LoadedProgram LoadProgram(const Scenario& scenario, const std::vector<std::string>& input_options,
                          const std::optional<std::string>& debugged_sdk = {});

}  // namespace tpuvp
