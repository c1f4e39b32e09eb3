#pragma once

#include <vector>

#include "models/arch/program/program_image.h"

namespace tpuvp {

// Has these cores run `other` in place of `program`. The host knows only the tensors of `program`,
// and a chip's cores share HBM, so this throws InputError, without a file, unless the two agree.
void RunInPlace(ProgramImage& program, ProgramImage other, const std::vector<Peer>& cores,
                int core_count, int cores_per_chip);

// Those of all the programs that run on this chip.
std::vector<const Segment*> HbmSegmentsOf(const ProgramImage& program, int chip,
                                          int cores_per_chip);

}  // namespace tpuvp
