#pragma once

#include <cstdint>

#include "models/arch/isa/command_info.h"

namespace tpuvp {

// Tests every cell of an MXU that is in use. The verdict goes to the core's selftest CSRs.
struct SelfTestDescriptor {
  uint32_t repair;  // 1 first puts a spare row in the place of `row`, until the chip is reset.
  uint32_t row;
};
static_assert(sizeof(SelfTestDescriptor) == 8);

// clang-format off
inline constexpr DescriptorField kSelfTestFields[] = {
    TPUVP_FIELD(SelfTestDescriptor, repair, kUnsigned, "1 first puts a spare row in the place of `row`, until a reset; 0 only tests"),
    TPUVP_FIELD(SelfTestDescriptor, row, kUnsigned, "The row to replace"),
};
// clang-format on

inline constexpr CommandInfo kSelfTestCommand = {
    EntryKind{5}, "tpu.selftest",
    "Queue an MXU's self-test, perhaps after switching in a spare row",
    LayoutOf<SelfTestDescriptor>("selftest", kSelfTestFields)};

}  // namespace tpuvp
