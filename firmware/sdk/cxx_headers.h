#pragma once

#include <map>
#include <string>

namespace tpuvp {

// The toolchain has no C++ library. These stand for <new>, and for the headers that put C's library
// into namespace std. By name.
std::map<std::string, std::string> CxxHeaders();

}  // namespace tpuvp
