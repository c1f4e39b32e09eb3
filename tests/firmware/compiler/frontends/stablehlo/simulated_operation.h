#pragma once

#include <string>
#include <vector>

namespace tpuvp::compiler {

// Tensors are written as a literal and a type: "[1, 2] : 2xi32".
//
// `operation` lacks its results and its signature, and its arguments are %0, %1 and so on. With
// several lines it is a whole body instead, which defines the results as %r.
//
// Compiles and runs it on a chip with little VMEM. Gives "ok", or the first wrong element; floats
// may be 1e-5 of their value off.
std::string Simulate(const std::string& operation, const std::vector<std::string>& arguments,
                     const std::vector<std::string>& expected);

}  // namespace tpuvp::compiler
