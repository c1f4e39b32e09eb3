#pragma once

#include <cstdint>
#include <optional>

#include "models/vector/vector_command.h"

namespace tpuvp {

// A NaN or an infinity in VMEM.
struct NonFinite {
  uint64_t address;
  uint32_t f32_bits;
};

// Runs a valid command. `vmem` is the byte at kVmemBase. If asked to watch, returns the first NaN
// or infinity that it stored.
std::optional<NonFinite> RunVectorCommand(const VectorConfig& unit, const VectorCommand& command,
                                          uint8_t* vmem, bool watch_non_finite = false);

}  // namespace tpuvp
