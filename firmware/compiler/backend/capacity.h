#pragma once

#include "firmware/compiler/backend/buffers.h"
#include "firmware/compiler/ir/graph/graph.h"
#include "support/input_error.h"

namespace tpuvp {
struct ChipConfig;
}  // namespace tpuvp

namespace tpuvp::compiler {

// What each of the chip's memories has for buffers.
BytesBySpace CapacityOf(const ChipConfig& chip);

// It names the line that uses the largest buffer of that memory.
InputError DoesNotFit(const Shortage& shortage, const Program& program, const Graph& graph,
                      const ChipConfig& chip);

}  // namespace tpuvp::compiler
