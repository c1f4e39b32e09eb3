#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct Key;

// The [compiler] table of a chip file. KeysOf describes each field.
struct CompilerConfig {
  int64_t f32_matmul_passes = 0;
};

std::vector<Key> KeysOf(CompilerConfig& config);

}  // namespace tpuvp
