#pragma once

#include <string>

#include "platform/studies/rtl/array_spec.h"

namespace tpuvp {

// The module tpuvp_array and all that it needs.
std::string ArraySource(const ArraySpec& spec);

struct Testbench {
  std::string source;   // The module tpuvp_array_tb.
  std::string vectors;  // What it reads from tpuvp_array_tb.hex.
};

Testbench TestbenchFor(const ArraySpec& spec);

}  // namespace tpuvp
