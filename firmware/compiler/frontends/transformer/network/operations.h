#pragma once

#include <optional>

#include "firmware/compiler/frontends/transformer/network/shard.h"

// The pieces of a transformer, each with its gradient. A row lies along the last dimension.

namespace tpuvp::compiler::transformer {

Tensor F32(const Tensor& x);
Tensor Apply(const char* mnemonic, const Tensor& x);
Tensor RowSum(const Tensor& x);
// Reduces each row by a vector instruction.
Tensor RowReduce(const char* mnemonic, const Tensor& x, double start);
// Repeats a number for each row along that row of `like`.
Tensor AlongRows(const Tensor& numbers, const Tensor& like);
// Repeats one row for each row of `like`.
Tensor InEachRow(const Tensor& row, const Tensor& like);
// Of i32s that are not negative.
Tensor Quotient(const Tensor& x, int64_t divisor);
Tensor Remainder(const Tensor& x, int64_t divisor);
// Whether 0 <= x < end.
Tensor IsBelow(const Tensor& x, int64_t end);
Tensor Multiply(const Tensor& lhs, const Tensor& rhs, op::Dot dot, ElementType result);
Tensor Sigmoid(const Tensor& x);

// Where an i32 says.
Position At(const Tensor& index);
// One position of the first dimension.
Tensor WriteAt(const Tensor& stack, const Position& position, const Tensor& entry);
// To one position of the first dimension, or to all of the sum.
Tensor AddAt(const Tensor& sum, const std::optional<Position>& position, const Tensor& entry);
// As Repeat, where each turn writes its own part of the carries and reads none, so that a chip's
// cores can share the turns.
Tensors RepeatIndependently(int64_t count, const Tensors& starts, const LoopBody& body);
// An i32 constant.
Tensor Table(GraphBuilder& builder, const Shape& shape, const std::vector<int32_t>& entries);

Traced Plus(Shard& shard, const Traced& a, const Traced& b);
Traced Times(Shard& shard, const Traced& a, const Traced& b);
// Adds share * row to each row. The row's gradient is f32.
Traced PlusRow(Shard& shard, const Traced& x, const Traced& row, double share = 1);
// By an f32 for each row.
Traced ScaleRows(Shard& shard, const Traced& x, const Traced& scales);
Traced Sigmoid(Shard& shard, const Traced& x);
// Joins their rows.
Traced SideBySide(Shard& shard, const Traced& left, const Traced& right);
Traced Reshaped(Shard& shard, const Traced& x, const Shape& shape);
// Nothing fuses across it.
Traced Stored(Shard& shard, const Traced& x);
// Of two matrices. The weights may be f32, and their gradient is.
Traced Product(Shard& shard, const Traced& x, const Traced& weights);
// The same, of weights that are [outputs, inputs].
Traced ProductWithRows(Shard& shard, const Traced& x, const Traced& weights);
// As Product, with an f32 result.
Traced WideProduct(Shard& shard, const Traced& x, const Traced& weights);
Traced RmsNorm(Shard& shard, const Traced& x, const Traced& gains, double epsilon);
// `project` multiplies by the matrix "gate", "up" or "down".
Traced Mlp(Shard& shard, const Traced& x,
           const std::function<Traced(const std::string&, const Traced&)>& project);
// cap * tanh(x / cap)
Traced SoftCap(Shard& shard, const Traced& x, double cap);

// Where the chips' work parts: each uses x in its own way, so its gradient is their sum.
Traced Fork(Shard& shard, const Traced& x, Axis chips);
// Where it meets again, in the sum of what they have.
Traced Join(Shard& shard, const Traced& x, Axis chips);

}  // namespace tpuvp::compiler::transformer
