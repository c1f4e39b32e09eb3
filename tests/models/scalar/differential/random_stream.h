#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace tpuvp {

// A machine-mode program, for GNU as, of random instructions on awkward operands. Some are illegal
// or fault. It prints a Record for each, and then the memory that they have used.
struct RandomStream {
  struct Record {
    // Loaded into rs1, rs2 and rs3 before it, mostly.
    std::array<uint64_t, 3> sources{};
    uint64_t integer_result = 0;
    uint64_t float_result = 0;
    uint64_t fcsr = 0;
    uint64_t mcause = 0;
    uint64_t mtval = 0;
  };
  static constexpr int kMemoryBytes = 256;

  RandomStream(uint32_t seed, int instructions);

  std::string source;
  std::vector<uint32_t> words;
};

}  // namespace tpuvp
