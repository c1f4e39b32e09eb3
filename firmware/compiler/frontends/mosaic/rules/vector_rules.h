#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "firmware/compiler/frontends/stablehlo/syntax.h"
#include "firmware/compiler/ir/graph/builder.h"

// Mosaic's operations that compute a value from values, as nodes of a graph. Integers have no sign
// in Mosaic, so they are held as signed ones.

namespace tpuvp::compiler::mosaic {

enum class RuleKind : uint8_t {
  kElementwise,
  kReshape,
  // Another arrangement, which costs nothing inside a fusion.
  kView,
  kOther,
};

// Nothing for an operation that has no rule.
std::optional<RuleKind> KindOfRule(std::string_view name);
Value ApplyRule(const stablehlo::Op& op, const stablehlo::Module& module, GraphBuilder& builder,
                const Values& operands);

// The same bytes. A last dimension appears or goes where the types' widths differ.
Value Reinterpreted(GraphBuilder& builder, Value value, ElementType element);
// The same, but narrow elements share a word with their neighbours along the second-minor
// dimension.
Value RowsBitcast(GraphBuilder& builder, Value value, ElementType element);
Value Summed(GraphBuilder& builder, Value a, Value b);
Value Selected(GraphBuilder& builder, Value condition, Value a, Value b);
// Random i32, from two i32 scalars.
Value HashedPositions(GraphBuilder& builder, const Shape& shape, Value first_key, Value second_key);

}  // namespace tpuvp::compiler::mosaic
