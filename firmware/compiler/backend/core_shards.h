#pragma once

#include <optional>

#include "firmware/compiler/backend/buffers.h"
#include "firmware/compiler/kernels/machine.h"

// Where the mesh has a position for each core, a core is compiled for as if it were a chip, with
// half of the memories that the two share.

namespace tpuvp::compiler {

// The chip, or one such core.
Machine MachineOfShard(const Manifest& manifest, const ChipConfig& chip, const Topology& topology);

// As PlaceBuffers, but the cores share only constants, and so never wait for each other. Core 1's
// shard of an argument or a result follows core 0's, and its other buffers follow all of core 0's.
std::optional<Shortage> PlaceBuffersOfEachCore(Program& program, const BytesBySpace& capacity);

}  // namespace tpuvp::compiler
