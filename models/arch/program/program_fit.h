#pragma once

#include "models/arch/chip/chip_config.h"
#include "models/arch/chip/topology.h"
#include "models/arch/program/mesh.h"
#include "models/arch/program/program_image.h"

// Whether a program suits the chips that it is to run on. All throw InputError, without a file.

namespace tpuvp {

Mesh MeshOf(const Manifest& manifest, const Topology& topology);

// Checks the keys and the topology that the program was built for, and its tensors.
Mesh CheckFit(const ProgramImage& program, const ChipConfig& chip, const Topology& topology,
              bool timing_only);

void CheckSegmentsFit(const ProgramImage& program, const ChipConfig& chip);

}  // namespace tpuvp
