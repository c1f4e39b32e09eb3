#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

// StableHLO text -> graph. Throws InputError, naming a line of `file`.
//
// A result of an operation becomes a dump if its scope name or SSA name matches one of
// `dump_patterns`, which are shell wildcards.
Graph ReadStablehlo(std::string_view text, const std::string& file, const Limits& limits,
                    const std::vector<std::string>& dump_patterns = {});

}  // namespace tpuvp::compiler
