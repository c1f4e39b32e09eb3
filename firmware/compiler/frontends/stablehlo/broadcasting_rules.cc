// CHLO's elementwise operations that broadcast their operands, as NumPy's do.

#include <string>

#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler::stablehlo {
namespace {

constexpr std::string_view kBroadcastingNames[] = {
    "broadcast_add",
    "broadcast_and",
    "broadcast_atan2",
    "broadcast_compare",
    "broadcast_complex",
    "broadcast_divide",
    "broadcast_maximum",
    "broadcast_minimum",
    "broadcast_multiply",
    "broadcast_next_after",
    "broadcast_or",
    "broadcast_polygamma",
    "broadcast_power",
    "broadcast_remainder",
    "broadcast_select",
    "broadcast_shift_left",
    "broadcast_shift_right_arithmetic",
    "broadcast_shift_right_logical",
    "broadcast_subtract",
    "broadcast_xor",
    "broadcast_zeta",
};

Tensors BroadcastOperands(const Call& call) {
  const Shape& shape = call.result().shape;
  const int rank = shape.size();
  const Dimensions given = call.Dims("broadcast_dimensions");
  Tensors operands;
  for (const Tensor& x : call.operands()) {
    const bool is_placed = !given.empty() && x.rank() < rank;
    operands.push_back(Broadcast(x, shape, is_placed ? given : Range(rank - x.rank(), rank)));
  }
  return operands;
}

}  // namespace

std::vector<Rule> BroadcastingRules() {
  std::vector<Rule> rules;
  for (const std::string_view name : kBroadcastingNames) {
    const std::string plain = "chlo." + std::string(name.substr(name.find('_') + 1));
    rules.push_back({name, AtLeast(2), [plain](const Call& call) {
                       return call.Forward(plain, BroadcastOperands(call));
                     }});
  }
  return rules;
}

}  // namespace tpuvp::compiler::stablehlo
