#pragma once

#include <string>

#include "models/arch/isa/commands/vector.h"

// A descriptor's fields on one line, as its directive would take them, without those that are
// zero: "source=HBM_BASE+0x100, destination=VMEM_BASE, row_bytes=256". Any bytes are safe.

namespace tpuvp {

std::string DescriptorText(const VectorOperand& operand);
std::string DescriptorText(const DescriptorLayout& layout, const void* bytes);

// " peer=3", or nothing for this core.
std::string PeerText(Peer peer);

// "VMEM_BASE+0x200"
std::string AddressText(uint64_t address);

}  // namespace tpuvp
