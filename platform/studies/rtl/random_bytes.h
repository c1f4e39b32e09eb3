#pragma once

#include <cstdint>
#include <random>

namespace tpuvp {

// Uniform operands, the same on every host and in every run.
class RandomBytes {
 public:
  int Next(bool is_signed) { return static_cast<int>(engine_() >> 24) - (is_signed ? 128 : 0); }

 private:
  std::mt19937 engine_;
};

}  // namespace tpuvp
