#pragma once

#include <cstdint>
#include <optional>

#include "firmware/compiler/ir/fusion/fusion.h"
#include "firmware/compiler/ir/fusion/scalar_values.h"
#include "firmware/compiler/passes/fusion/stored_values.h"

namespace tpuvp::compiler {

struct FusionContext {
  const ScalarValues& scalars;
  const StoredValues& stored;
  FusionPolicy policy;
};

// Exactly one is set: the fusion, or a value that must be stored before there can be one.
struct FusionAttempt {
  std::optional<Fusion> fusion;
  std::optional<Value> obstacle;
};

// Everything from the nearest stored values up to `root`.
FusionAttempt BuildFusion(Value root, const FusionContext& context);

// A fusion without outputs, whose one input is where the single element of `value` lies.
FusionAttempt LocateScalar(Value value, const FusionContext& context);

}  // namespace tpuvp::compiler
