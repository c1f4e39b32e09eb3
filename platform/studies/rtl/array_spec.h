#pragma once

#include <string>
#include <vector>

#include "models/arch/numerics/approximate.h"
#include "support/arithmetic.h"

namespace tpuvp {

inline constexpr int kMaxRtlSide = 1024;

// The parameters of sv/array.sv.
struct ArraySpec {
  int rows = 1;
  int cols = 1;
  int lanes = 1;
  int weight_lanes = 1;
  int cells_per_stage = 1;
  bool lhs_signed = true;
  bool rhs_signed = true;
  UnitChoice multiplier;
  UnitChoice adder;

  int StageOf(int diagonal) const { return CeilDiv(diagonal, cells_per_stage); }
  // From the cycle in which activations enter to the one in which their sums are valid.
  int LatencyCycles() const { return StageOf(rows + cols - 2) + 1; }
  int WeightBeats() const { return CeilDiv(rows, weight_lanes); }
};

// The chip's int8 array. Rates are rounded up to whole numbers, with a notice. Throws InputError.
ArraySpec SpecOf(const MxuConfig& mxu, std::vector<std::string>& notices);

}  // namespace tpuvp
