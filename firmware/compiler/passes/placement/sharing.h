#pragma once

#include <functional>
#include <optional>

#include "firmware/compiler/ir/fusion/steps.h"

// Each core has its own VMEM. So on a chip with two, a tensor can stay there in one of two ways:
// both cores compute all of it, or each computes and reads only its own half.

namespace tpuvp::compiler {

class Machine;

// Whether both cores had better do all of a step than pass its result through shared memory.
bool IsCheapToRepeat(const Step& step, const Machine& machine);

// The axis that gives each core half of a kernel's output, unless that would be slower than sharing
// its tiles freely.
std::optional<int> HalvingAxis(const Fusion& fusion, const Machine& machine);

// Whether each half of the axis stays within its own half of the tensor.
bool KeepsToHalves(const Access& access, const Fusion& fusion, int axis);

// One core's part of a fusion. `core` is a scalar, and a halved tensor's buffer has only that
// core's half.
Fusion HalfOf(Fusion fusion, int axis, Value core, const std::function<bool(Value)>& is_halved);

}  // namespace tpuvp::compiler
