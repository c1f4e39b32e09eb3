#pragma once

#include "models/scalar/decoded_page.h"
#include "models/scalar/registers.h"

namespace tpuvp {

// Executes an F or D instruction other than a load or a store. Returns false, with nothing changed,
// if it is illegal: floats are off, or its rounding mode is reserved.
bool ExecuteFloat(const Op& op, ScalarRegisters& registers);

}  // namespace tpuvp
