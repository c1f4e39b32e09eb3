#pragma once

#include <optional>
#include <vector>

#include "firmware/compiler/frontends/stablehlo/syntax.h"

// A TPU holds two rows of 4-bit elements in one row of bytes, and so copies half as much.

namespace tpuvp::compiler::mosaic {

// The type of the bytes, for one of 4-bit elements. Any other stays as it is.
TensorType PackedType(const TensorType& type);

// The kernel, with PackedType in all its memrefs; its indices and vectors stay as they are. Nothing
// if it has no 4-bit memref, or if it or one of the call's `tensors` would split a byte.
std::optional<stablehlo::Op> WithPackedRefs(const stablehlo::Op& kernel,
                                            const std::vector<TensorType>& tensors);

// Such a memref keeps its declared type as its one element.
inline bool IsPacked(const stablehlo::Type& memref) { return !memref.elements.empty(); }

}  // namespace tpuvp::compiler::mosaic
