#pragma once

#include <cstdint>
#include <optional>

#include "models/vector/vector_command.h"

namespace tpuvp {

// A tile cut across one axis, a vector thick.
struct Slices {
  int axis;
  int64_t count;
};

// Slices that give the same bits in any order, and so on several threads. Nothing if the command is
// small, or if a register or a byte could pass from one to another. It must be valid and not empty.
std::optional<Slices> IndependentSlicesOf(const VectorConfig& unit, const VectorCommand& command);

}  // namespace tpuvp
