#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/kernel/fault_plan.h"

namespace tpuvp {

struct ChipConfig;
struct Manifest;
class Mesh;
class Topology;

// One [[faults]] table of a scenario, before it has met a chip.
struct FaultSpec {
  // The key decides which member holds it.
  struct Value {
    std::string place;
    int64_t integer = 0;
    double real = 0;
    std::string text;
    std::vector<int64_t> indices;
  };

  FaultKind kind = FaultKind::kStuckCell;
  std::string place;
  std::map<std::string, Value, std::less<>> values;
};

// All that a table of this kind may have.
std::vector<std::string_view> FaultKeysOf(FaultKind kind);

// What faults are placed in.
struct FaultTarget {
  const ChipConfig& chip;
  const Topology& topology;
  const Manifest& manifest;
  const Mesh& mesh;
};

// Draws all that the tables leave open. Throws InputError for a place that does not exist.
FaultPlan PlanFaults(const std::vector<FaultSpec>& specs, const FaultTarget& target);

}  // namespace tpuvp
