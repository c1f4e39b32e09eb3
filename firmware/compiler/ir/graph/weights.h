#pragma once

#include <functional>
#include <string>

namespace tpuvp::compiler {

// A constant that stays in its file until the firmware is written, so no pass depends on its
// values.
struct Weights {
  // Equal for equal weights.
  std::string name;
  // Row-major, in the element type's own format. Throws InputError.
  std::function<std::string()> load;
  // For a timing-only run, which needs them only if they steer it.
  bool only_to_steer = false;
};

}  // namespace tpuvp::compiler
