#pragma once

namespace tpuvp {

enum ExitStatus { kSuccess = 0, kProgramFailed = 1, kBadInput = 2, kInterrupted = 130 };

}  // namespace tpuvp
