#pragma once

#include <future>
#include <utility>

namespace tpuvp {

// Calls a function for a caller that may be an SC_THREAD, whose stack is small. libdw alone takes
// 150 KiB for a line table.
template <typename Function>
auto OnOwnStack(Function function) {
  return std::async(std::launch::async, std::move(function)).get();
}

}  // namespace tpuvp
