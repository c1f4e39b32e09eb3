#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

// `combine` takes a scalar accumulator for each input, then an element of each, and gives the new
// accumulators. It must be associative. Unless it is one instruction, a long reduction also takes
// `starts` for its identity, as StableHLO allows.

namespace tpuvp::compiler {

template <typename Function>
Tensors Each(Tensors tensors, Function function) {
  for (Tensor& tensor : tensors) tensor = function(tensor);
  return tensors;
}

// That there is a scalar start of its type for each input.
void RequireStarts(const Tensors& inputs, const Tensors& starts);

// Map, for a function whose results must have the element types of its first operands.
Tensors Combine(const TensorFunction& combine, const Tensors& accumulators,
                const Tensors& elements);
// Whether `combine`, of two scalars with the element type of `like`, treats both alike.
bool IsSeenToCommute(const Tensor& like, const TensorFunction& combine);
// Map, for a function that must give one i1.
Tensor Decide(const TensorFunction& predicate, const Tensors& operands);

// Null unless `combine` is one instruction on one pair of values.
const VectorOpInfo* SoleInstruction(const Tensors& starts, const TensorFunction& combine);
// Each is false of null.
bool IsIdempotent(const VectorOpInfo* instruction);
bool IsSum(const VectorOpInfo* instruction);
bool IsProduct(const VectorOpInfo* instruction);
// Whether it is a sum or a product, and `start` is seen to be 0 or 1.
bool HasIdentity(const VectorOpInfo* instruction, const Tensor& start);
// In any order, and in any grouping but for rounding.
bool IsReorderable(const VectorOpInfo* instruction);

}  // namespace tpuvp::compiler
