#pragma once

#include <string>

#include "platform/analysis/diff/run_summary.h"

namespace tpuvp {

// What changed, for the terminal. Unless `lists_all`, a long list keeps its first rows.
std::string DiffText(const RunSummary& before, const RunSummary& after, bool lists_all);

}  // namespace tpuvp
