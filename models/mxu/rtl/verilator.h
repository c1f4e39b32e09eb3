#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

struct VerilatorJob {
  std::string file;  // SystemVerilog, which may include files from its folder.
  std::string top;
  std::vector<std::string_view> ports;  // That the top module must have.
  // C++ that uses the class Vtop and defines `extern "C" tpuvp_entry`. It may include
  // clocked_array.h.
  std::string_view shim;
};

// Builds a shared library, or finds it in the user's cache, and loads it for good. Gives the
// address of tpuvp_entry. Throws InputError.
void* LoadVerilated(const VerilatorJob& job);

// Verilator never sees a user's path, only a stand-in. This puts the path back into a message.
std::string WithRealPaths(std::string message, const std::string& file);

// The text of a file of shim/.
std::string_view ShimFile(std::string_view name);

}  // namespace tpuvp
