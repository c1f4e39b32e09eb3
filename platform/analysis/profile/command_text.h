#pragma once

#include <string>

#include "models/kernel/entry.h"

namespace tpuvp {

// As Describe, without what changes from one tile to the next: "matmul m=256 k=128 n=128
// bf16xbf16".
std::string BriefText(const Command& command);

// "reads 4096 B of HBM, writes 4096 B of VMEM"
std::string TrafficText(const Work& work);

}  // namespace tpuvp
