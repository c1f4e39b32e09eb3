#pragma once

#include <string>
#include <vector>

#include "models/arch/chip/chip_loader.h"

namespace tpuvp {

// As ResolveChip, but a .json file is a report, whose chip is taken.
ResolvedChip ResolveChipOrReport(const std::string& name_or_file,
                                 const std::vector<Setting>& settings, const std::string& place);

// As --topology takes it. Throws InputError.
std::string ReportedTopology(const std::string& report_file);

}  // namespace tpuvp
