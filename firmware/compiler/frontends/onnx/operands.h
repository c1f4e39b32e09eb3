#pragma once

#include <cstdint>
#include <functional>

#include "firmware/compiler/frontends/onnx/rules.h"
#include "firmware/compiler/frontends/tensor/arithmetic.h"

// What several rules do to their operands.

namespace tpuvp::compiler::onnx {

using Operator = Tensor (*)(const Operand&, const Operand&);

// The order in which a transposed tensor's dimensions lie in memory. Rules work in that order and
// transpose their result back, so transposes cancel: activations stay channels-last from one
// convolution to the next, though ONNX has them channels-first.
class StoredOrder {
 public:
  // That of the first transposed one. All have one rank.
  explicit StoredOrder(const Tensors& tensors);

  Tensor Enter(const Tensor& x) const;
  Tensor Leave(const Tensor& x) const;
  // Where dimensions stand after Enter.
  int Axis(int dimension) const;
  Dimensions Axes(const Dimensions& dimensions) const;

 private:
  Dimensions order_;
};

// Broadcasts as NumPy does, with the last dimensions aligned.
Tensor Spread(const Tensor& x, const Shape& shape);
Shape CommonShape(const GraphBuilder& builder, const Shape& a, const Shape& b);
// Applies a function to operands that have been spread to their common shape.
Tensor Elementwise(Tensors operands, const std::function<Tensor(const Tensors&)>& function);
Tensor Zip(Operator function, const Tensor& a, const Tensor& b);
// A list as a tensor of this rank whose other sizes are 1.
Tensor AlongAxis(const Tensor& list, int axis, int rank);

// They must have one element type. In a model that runs as bf16, f32 beside bf16 becomes bf16.
Tensors Unified(const Call& call, Tensors operands);
// As bf16, if it is f32 in a model that runs as bf16.
Tensor Deployed(const Call& call, const Tensor& x);
// The steps of a compound function must not be stored in a narrower float.
Tensor AsF32(const Tensor& x);
bool IsZero(const Tensor& x);

Tensor ScalarOf(const Tensor& like, double number);
// The lowest value of a tensor's type, and the highest, as scalars.
Tensor LowestOf(const Tensor& like);
Tensor HighestOf(const Tensor& like);
Tensor Int64s(GraphBuilder& builder, const Shape& shape, const Shape& elements);
Tensor Floats(GraphBuilder& builder, const Shape& shape, const std::vector<double>& elements);

// The reduced dimensions stay, with the size 1.
Tensor ReduceKeeping(const Tensor& x, const Dimensions& dimensions, Operator combine,
                     const Tensor& start);
Tensor SumKeeping(const Tensor& x, const Dimensions& dimensions);
// Of f32.
Tensor Softmax(const Tensor& x, const Dimensions& dimensions);

// Replaces a dimension by those of `indices`, which are i32.
Tensor Take(const Tensor& x, int axis, const Tensor& indices);
// With indices that are in range. A few evenly spaced runs of them are views.
Tensor TakeKnown(const Tensor& x, int axis, const Shape& indices);
// Each element along a dimension, so many times in a row.
Tensor RepeatEach(const Tensor& x, int axis, int64_t times);
// Concatenates in the parts' stored order.
Tensor Join(Tensors parts, int axis);
Tensor WithUnitAxis(const Tensor& x, int axis);

}  // namespace tpuvp::compiler::onnx
