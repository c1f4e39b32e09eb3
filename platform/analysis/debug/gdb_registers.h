#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "platform/analysis/debug/debuggee.h"

// Registers as GDB numbers them for RISC-V: x0 to x31, pc, f0 to f31, and then the CSRs by their
// own numbers. Each is 64 bits.

namespace tpuvp {

inline constexpr uint64_t kPcRegister = 32;

// The XML that tells GDB of them.
std::string TargetDescription();

// Nothing, or false, if there is no such register or it cannot be written.
std::optional<uint64_t> ReadGdbRegister(const Debuggee& debuggee, Peer core, uint64_t number);
bool WriteGdbRegister(const Debuggee& debuggee, Peer core, uint64_t number, uint64_t value);

}  // namespace tpuvp
