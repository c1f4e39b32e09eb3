#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "firmware/compiler/passes/groups/slicer.h"

namespace tpuvp::compiler::groups {

// Rank-0 i32, which the scalar core holds.
Value ScalarConstant(GraphBuilder& builder, int64_t value);
Value WithConstant(GraphBuilder& builder, std::string_view mnemonic, Value scalar,
                   int64_t constant);
// table[index]
Value LookUp(GraphBuilder& builder, const std::vector<int64_t>& table, Value index);

// For counter = first; counter < end; ++counter. Gives the carried values after the last turn.
Values CountedLoop(GraphBuilder& builder, op::While kind, Value first, Value end, Values carried,
                   const std::function<Values(Value counter, const Values& carried)>& turn);

struct LoopAxis {
  int64_t extent = 1;
  // Only along the first axis need it divide the extent.
  int64_t tile = 1;
};

// Makes a tensor tile by tile, in turns that the cores may share. `cut` says which of its
// dimensions the axes run along. The first axis changes least often.
Value TileLoop(GraphBuilder& builder, const TensorType& type, const Cut& cut,
               const std::vector<LoopAxis>& axes,
               const std::function<Value(const std::vector<Window>&)>& make_tile);

}  // namespace tpuvp::compiler::groups
