#pragma once

#include <string>

#include "models/arch/program/program_image.h"
#include "models/kernel/failure.h"

namespace tpuvp {

// "FILE:LINE: chip, core, unit and cycle: cause".
std::string FailureMessage(const Failure& failure, const ProgramImage& program);

}  // namespace tpuvp
