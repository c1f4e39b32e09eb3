#pragma once

#include "firmware/compiler/frontends/transformer/shard.h"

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
// Whether 0 <= x < end.
Tensor IsBelow(const Tensor& x, int64_t end);
Tensor Multiply(const Tensor& lhs, const Tensor& rhs, op::Dot dot, ElementType result);

Traced Plus(Shard& shard, const Traced& a, const Traced& b);
Traced Times(Shard& shard, const Traced& a, const Traced& b);
Traced Reshaped(Shard& shard, const Traced& x, const Shape& shape);
// Nothing fuses across it.
Traced Stored(Shard& shard, const Traced& x);
// Of two matrices. The weights may be f32, and their gradient is.
Traced Product(Shard& shard, const Traced& x, const Traced& weights);
Traced RmsNorm(Shard& shard, const Traced& x, const Tensor& gains, double epsilon);
Traced Activate(Shard& shard, const Traced& x, Activation activation);
// cap * tanh(x / cap)
Traced SoftCap(Shard& shard, const Traced& x, double cap);

// Where the chips' work parts: each uses x in its own way, so its gradient is their sum.
Traced Fork(Shard& shard, const Traced& x);
// Where it meets again, in the sum of what they have.
Traced Join(Shard& shard, const Traced& x);

}  // namespace tpuvp::compiler::transformer
