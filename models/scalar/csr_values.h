#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "models/arch/chip/chip_config.h"
#include "models/kernel/context.h"

namespace tpuvp {

// Where a chip lies in its torus. A missing axis has a length of 1.
struct TorusPosition {
  std::array<int, 3> lengths{1, 1, 1};
  std::array<int, 3> coordinates{};
};

// The value of a CSR that never changes, or nothing for any other number.
std::optional<uint64_t> ConstantCsr(uint32_t number, const ChipConfig& chip, const Place& place,
                                    const TorusPosition& torus);

}  // namespace tpuvp
