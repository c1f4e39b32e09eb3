#pragma once

#include <string>
#include <vector>

namespace tpuvp::compiler {

// Tensors are written as a literal and a type: "[1, 2] : 2xi32".
//
// `operation` lacks its results and its signature, and its arguments are %0, %1 and so on. With
// several lines it is a whole body instead, which defines the results as %r.
struct OperationCase {
  std::string operation;
  std::vector<std::string> arguments;
  std::vector<std::string> expected;
};

// How far a float may be off: by a part of its value, or by a fixed amount. With neither, all bits
// must agree, a NaN's too.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};
inline constexpr Tolerance kEveryBit;

// Compiles and runs each on a chip with little VMEM, and expects the results.
void Check(const std::vector<OperationCase>& cases, const Tolerance& tolerance = {1e-5});

// A region that applies one operation to two scalars.
std::string Applying(const char* operation, const char* type = "i32", const char* result = nullptr);

}  // namespace tpuvp::compiler
