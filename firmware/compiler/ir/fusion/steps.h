#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/compiler/ir/fusion/fusion.h"
#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

struct Step;

// A region as the steps that run it.
struct Sequence {
  const Region* region = nullptr;
  std::vector<Step> steps;
};

struct Step {
  enum class Kind : uint8_t {
    kNode,           // The node as it stands: a parameter, constant, gather, loop, ...
    kFusion,         // A kernel that stores `value`, and the other results of a reduction.
    kComputeScalar,  // `value`, into a register.
    kLoadScalar,     // `value`, from the fusion's one input.
  };
  Kind kind = Kind::kNode;
  Value value;
  Fusion fusion;
  std::vector<Sequence> regions;

  const Node& node() const { return *value.node; }
};

std::string ToString(const Sequence& sequence, const Graph& graph);

}  // namespace tpuvp::compiler
