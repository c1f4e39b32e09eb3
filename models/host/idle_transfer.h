#pragma once

#include "models/arch/chip/chip_config.h"
#include "models/host/host_signal.h"

namespace tpuvp {

// How long HostLink takes over a transfer while the chip does nothing else. With no one to share a
// port with, the slower of the wire and the memory paces each part, so gigabytes of weights need no
// event for each burst.
Cycle IdleTransferCycles(const HostTransfer& transfer, const ChipConfig& chip);

}  // namespace tpuvp
