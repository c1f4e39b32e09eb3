#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "firmware/assembler/assembly.h"

namespace tpuvp::assembler {

using Operands = std::vector<std::string_view>;

std::optional<uint8_t> FindRegister(std::string_view text);
uint8_t RegisterIn(std::string_view text);
uint8_t FloatRegisterIn(std::string_view text);

// "8(sp)" or "(a0)"
struct MemoryOperand {
  std::string_view offset;
  uint8_t base;
};
std::optional<MemoryOperand> FindMemoryOperand(std::string_view text);

// Emits the instruction that has the bits of `match` and operands of the given form.
void EmitScalar(Assembly& assembly, uint32_t match, ScalarForm form, const Operands& operands);
void EmitCompressed(Assembly& assembly, const CompressedOpInfo& op, const Operands& operands);

}  // namespace tpuvp::assembler
