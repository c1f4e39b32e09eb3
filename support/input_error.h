#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace tpuvp {

// Bad input or usage, which exits 2. what() is "FILE:LINE: cause".
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : std::runtime_error(cause) {}
  InputError(const std::string& file, const std::string& cause)
      : std::runtime_error(file + ": " + cause) {}
  InputError(const std::string& file, int64_t line, const std::string& cause)
      : InputError(file + ":" + std::to_string(line), cause) {}
};

}  // namespace tpuvp
