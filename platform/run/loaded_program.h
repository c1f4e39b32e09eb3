#pragma once

#include "models/arch/chip_config.h"
#include "models/arch/program_image.h"
#include "models/arch/topology.h"
#include "platform/io/mesh.h"
#include "platform/scenario/scenario.h"

namespace tpuvp {

// A scenario's program, and the chips that it has been found to fit.
struct LoadedProgram {
  ChipConfig chip;
  Topology topology;
  ProgramImage image;
  Mesh mesh;
};

// Throws InputError.
LoadedProgram LoadProgram(const Scenario& scenario);

}  // namespace tpuvp
