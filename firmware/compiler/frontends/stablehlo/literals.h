#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/compiler/frontends/stablehlo/syntax.h"
#include "firmware/compiler/ir/graph/builder.h"

// What attributes mean. Errors are at the builder's current origin.

namespace tpuvp::compiler::stablehlo {

// Row-major elements, or one element for all.
std::string DenseBytes(const Attribute& dense, const GraphBuilder& builder);
// The same, of a dense literal or one of the module's resources.
std::string TensorBytes(const Attribute& value, const Module& module, const GraphBuilder& builder);
// Converts the bytes of f64 elements, as Convert would.
std::string NarrowedBytes(std::string_view f64_bytes, ElementType element);

// A number with its type, such as 1.0e-5 : f32.
double RealIn(const Attribute& attribute, const GraphBuilder& builder);

// Every integer in an attribute, however it is nested; true is 1. They fit 32 bits.
std::vector<int64_t> IntegersIn(const Attribute& attribute, const GraphBuilder& builder);

// The word that an enumeration's value ends with: LT in #stablehlo<comparison_direction LT>.
std::string_view LastWord(const Attribute& attribute);

// A string's characters, with its escapes resolved.
std::string Unescaped(std::string_view text);

// Either may be empty.
struct Location {
  std::string name;    // "jit(f)/layer2/dot_general"
  std::string source;  // "model.py:12", of the innermost call
};
Location Resolve(const Attribute& location, const Module& module);

}  // namespace tpuvp::compiler::stablehlo
