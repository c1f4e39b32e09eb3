#pragma once

#include "firmware/compiler/frontends/transformer/network/experts/routing.h"
#include "firmware/compiler/frontends/transformer/network/weights/parameters.h"

namespace tpuvp::compiler::transformer {

// This chip's share of the sum, over each token's experts, of their scored outputs. No token is
// dropped.
Traced RoutedExperts(Shard& shard, WeightReader& weights, const Traced& x, const Route& route);

}  // namespace tpuvp::compiler::transformer
