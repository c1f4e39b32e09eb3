#pragma once

#include <map>
#include <string>
#include <string_view>

#include "platform/run/scenario/lazy_tensor.h"

namespace tpuvp {

using NamedTensors = std::map<std::string, Tensor, std::less<>>;

// Reads an expression (docs/reference/scenarios.md) over the tensors, which must outlive the
// result. Throws InputError without a place.
LazyTensor ParseReference(std::string_view expression, const NamedTensors& tensors);

}  // namespace tpuvp
