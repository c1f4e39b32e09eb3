#pragma once

#include <string_view>

#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/collectives.h"

namespace tpuvp::compiler::stablehlo {

// The rows of an attribute that is a dense matrix, or that names axes of a mesh. The operation says
// whether the numbers are those of replicas or of partitions.
Groups ListedGroups(const Call& call, std::string_view name);

}  // namespace tpuvp::compiler::stablehlo
