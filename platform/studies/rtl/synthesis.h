#pragma once

#include <cstdint>

#include "platform/studies/rtl/array_spec.h"

// Sizes in Yosys's generic cells. Each kind of module is synthesised once, so the time does not
// grow with the array. All throw InputError if Yosys is missing.

namespace tpuvp {

int64_t MultiplierGates(const ArraySpec& spec);
int64_t AdderGates(const ArraySpec& spec);

struct Synthesis {
  int64_t multiplier_gates = 0;  // Of one.
  int64_t adder_gates = 0;
  int64_t gates = 0;
  int64_t flip_flops = 0;
  int64_t logic_depth = 0;  // The most gates between two registers.

  int64_t cells() const { return gates + flip_flops; }
};

Synthesis Synthesise(const ArraySpec& spec);

}  // namespace tpuvp
