#pragma once

#include <string>
#include <vector>

#include "models/arch/chip/chip_loader.h"

namespace tpuvp {

// As ResolveChip, but a .json file is a report, whose chip is taken.
ResolvedChip ResolveChipOrReport(const std::string& name_or_file,
                                 const std::vector<Setting>& settings, const std::string& place);

}  // namespace tpuvp
