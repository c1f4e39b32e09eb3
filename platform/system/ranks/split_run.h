#pragma once

#include <functional>

#include "platform/system/system.h"

namespace tpuvp {

// Makes a System that is built with these options spread its chips over the ranks.
using SplitPodOver = std::function<void(SystemOptions&)>;

// Calls `run` and returns its exit status. Under mpirun only the first rank calls it, and is given
// a way to use the others; it is empty otherwise. There an exception on any rank is printed and
// ends them all with `error_status`.
int RunOnRanks(const std::function<int(const SplitPodOver&)>& run, int error_status);

// 1 without mpirun.
int RanksOnThisHost();

}  // namespace tpuvp
