#pragma once

#include <cstdint>
#include <vector>

#include "platform/studies/rtl/array_spec.h"

namespace tpuvp {

// The mean magnitude of the error of a column's sum, over that of the exact sum, for seeded uniform
// operands.
double RelativeError(const ArraySpec& spec);

struct Variant {
  UnitChoice multiplier;
  UnitChoice adder;
  double relative_error = 0;
  int64_t gates = 0;  // Of one multiplier and one adder.
};

// Every pair of a multiplier and an adder that keeps the array within the budget, smallest first.
// The exact pair is always one. Needs Yosys.
std::vector<Variant> VariantsWithin(const ArraySpec& spec, double relative_error_budget);

}  // namespace tpuvp
