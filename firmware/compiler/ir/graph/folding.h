#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "models/arch/isa/vector_isa.h"
#include "models/arch/numerics/element_type.h"

namespace tpuvp::compiler {

// For each operand of an instruction, its lane's bits if they are known.
using KnownOperands = std::vector<std::optional<uint32_t>>;

// The result of an integer instruction or a conversion, if the known operands decide it.
std::optional<uint32_t> FoldLane(const VectorOpInfo& instruction, const KnownOperands& operands);

// Which operand the result equals, as with x + 0.
std::optional<int> PassedOperand(const VectorOpInfo& instruction, const KnownOperands& operands);

// An element of a stored tensor, as a lane holds it.
uint32_t LaneBitsAt(ElementType element, std::string_view bytes, int64_t index);

}  // namespace tpuvp::compiler
