#pragma once

#include <optional>
#include <vector>

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler {

// Lists of partition ids. Except for a permute or a broadcast, they have one size and hold every
// chip once.
using Groups = std::vector<std::vector<int>>;

Tensor AllReduce(const Tensor& x, const Groups& groups, const TensorFunction& combine);
Tensor AllGather(const Tensor& x, int dimension, const Groups& groups);
Tensor ReduceScatter(const Tensor& x, int dimension, const Groups& groups,
                     const TensorFunction& combine);
Tensor AllToAll(const Tensor& x, int split_dimension, int concat_dimension, const Groups& groups);
// Chips that receive nothing get zeros.
Tensor CollectivePermute(const Tensor& x, const Groups& pairs);
Tensor CollectiveBroadcast(const Tensor& x, const Groups& groups);

}  // namespace tpuvp::compiler
