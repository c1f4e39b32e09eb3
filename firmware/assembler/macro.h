#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp::assembler {

// What each \name in a body stands for.
struct Binding {
  std::string name;
  std::string value;
  bool required = false;
  bool takes_rest = false;
};
using Bindings = std::vector<Binding>;

// Arguments are separated by commas, or by spaces that are not beside an operator. Quotes around
// one are dropped.
std::vector<std::string> SplitArguments(std::string_view text);

// From "a, b=1, c:req, d:vararg". The values are the defaults.
Bindings ParseParameters(std::string_view text);
Bindings Bind(Bindings parameters, std::string_view arguments);

// Replaces \name, drops \(), and puts `serial` for \@. Stops early once over `limit_bytes`.
std::string Substitute(std::string_view text, const Bindings& bindings, uint64_t serial,
                       size_t limit_bytes);

}  // namespace tpuvp::assembler
