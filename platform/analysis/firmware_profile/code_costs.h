#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>

#include "models/arch/program/program_image.h"
#include "models/kernel/counters.h"

namespace tpuvp {

struct Cost {
  uint64_t instructions = 0;
  uint64_t busy_cycles = 0;
  std::array<uint64_t, kStallReasons> stall_cycles{};

  Cost& operator+=(const Cost& other);
  Cost operator-(const Cost& other) const;
};

struct CallCost {
  uint64_t calls = 0;
  Cost inclusive;
};

// What one program's instructions cost, summed over the cores that ran it.
struct CodeCosts {
  const ProgramImage* program = nullptr;
  std::unordered_map<uint64_t, Cost> by_pc;
  // By the calling instruction and its target.
  std::map<std::pair<uint64_t, uint64_t>, CallCost> calls;
};

}  // namespace tpuvp
