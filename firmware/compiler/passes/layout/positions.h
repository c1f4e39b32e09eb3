#pragma once

#include <optional>

#include "firmware/compiler/ir/fusion/fusion.h"

namespace tpuvp::compiler {

// Where an access of a fusion falls in a row-major tensor of this shape.
Reindexed PositionOf(const Access& access, const Shape& shape, const Fusion& fusion);

// Splits axes until an access of the fusion has a position. Gives whether it has one.
bool SplitUntilPositioned(const Access& access, const Shape& shape, Fusion& fusion);

}  // namespace tpuvp::compiler
