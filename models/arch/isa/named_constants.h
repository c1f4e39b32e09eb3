#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tpuvp {

struct NamedConstant {
  std::string name;
  uint64_t value;
  std::string summary;
};

// Predefined in assembly, and in C with the prefix TPU_.
std::vector<NamedConstant> NamedConstants();

// The last of those: the CLINT, interrupts, faults and counter events.
std::vector<NamedConstant> MachineConstants();

}  // namespace tpuvp
