#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

// A program's arguments and results, in the forms that the host gives and takes: 64-bit and complex
// elements as pairs of words, and 4-bit ones packed. Each function adds to the manifest.

namespace tpuvp::compiler {

enum class Donation { kKept, kDonated };

// `declaration` has the whole tensor's shape, and `shard` is that of one chip's part.
Tensor DeclareArgument(GraphBuilder& builder, TensorDeclaration declaration, const Shape& shard,
                       Donation donation);
// Gives the value for GraphBuilder::Finish.
Value DeclareResult(TensorDeclaration declaration, const Tensor& shard);

}  // namespace tpuvp::compiler
