#pragma once

#include <map>
#include <string>
#include <utility>

#include "firmware/compiler/passes/placement/storage.h"

namespace tpuvp::compiler {

// What the report says of a source operation beside what it measures: see RegionDeclaration.
struct RegionFacts {
  // Whether a step is a matmul, and its elements.
  using Rank = std::pair<bool, double>;

  // Of its step of the highest rank.
  std::string shapes;
  Rank rank{false, -1};
  // Infinite if only the run will tell how often it runs.
  double needed_bytes = 0;
  double spilled_bytes = 0;

  void Declare(RegionDeclaration& region) const;
};

std::map<int, RegionFacts> FactsByOrigin(const Sequence& body, const StoragePlan& plan);

}  // namespace tpuvp::compiler
