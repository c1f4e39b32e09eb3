#pragma once

#include <string>

namespace tpuvp {

// The text of tpu_isa.h: the tables of models/arch, in C.
std::string IsaHeader();

}  // namespace tpuvp
