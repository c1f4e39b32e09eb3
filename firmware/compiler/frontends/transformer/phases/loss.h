#pragma once

#include "firmware/compiler/frontends/transformer/network/shard.h"

namespace tpuvp::compiler::transformer {

// These rows' share of the whole batch's mean cross entropy, and its gradients.
struct Loss {
  Tensor value;
  Tensor of_rows;
  // Only in a step that trains them.
  Tensor of_gains;
  Tensor of_table;
};

// From the last layer's rows. It holds the logits of a few rows at a time.
Loss LossOf(Shard& shard, const Tensor& rows, const Tensor& targets, const Tensor& gains,
            const Tensor& table);

}  // namespace tpuvp::compiler::transformer
