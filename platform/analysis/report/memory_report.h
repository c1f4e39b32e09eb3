#pragma once

#include <boost/json/fwd.hpp>
#include <string>
#include <vector>

#include "models/arch/program/mesh.h"
#include "models/arch/program/program_image.h"
#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// Of one chip.
int64_t ReservedHbmBytes(const ProgramImage& program);
// For RunRecord::memory.
std::vector<MemoryHolder> DeclaredMemory(const ProgramImage& program, const Mesh& mesh);

// Adds `memories`: their traffic, their peaks and what fills them. `work` is of all chips together.
void AddMemories(const RunRecord& run, const Work& work, boost::json::object& report);

// For the summary.
std::string MemoryLines(const boost::json::value& report);

}  // namespace tpuvp
