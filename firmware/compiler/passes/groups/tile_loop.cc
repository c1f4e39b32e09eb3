#include "firmware/compiler/passes/groups/tile_loop.h"

namespace tpuvp::compiler::groups {

Value ScalarConstant(GraphBuilder& builder, int64_t value) {
  return builder.Splat({ElementType::kI32, {}}, value);
}

Value WithConstant(GraphBuilder& builder, std::string_view mnemonic, Value scalar,
                   int64_t constant) {
  return builder.Lane(mnemonic, ElementType::kI32, {scalar, ScalarConstant(builder, constant)});
}

// A sum of the table's steps, which is short where it has few.
Value LookUp(GraphBuilder& builder, const std::vector<int64_t>& table, Value index) {
  Value sum = ScalarConstant(builder, table[0]);
  for (size_t i = 1; i < table.size(); ++i) {
    const Value has_reached =
        builder.Lane("v.le", ElementType::kI32, {ScalarConstant(builder, i), index});
    sum = builder.Lane("v.add", ElementType::kI32,
                       {sum, WithConstant(builder, "v.mul", has_reached, table[i] - table[i - 1])});
  }
  return sum;
}

Values CountedLoop(GraphBuilder& builder, op::While kind, Value first, Value end, Values carried,
                   const std::function<Values(Value, const Values&)>& turn) {
  if (kind.turns == op::While::Turns::kInOrder && SplatBits(first) &&
      SplatBits(end) == *SplatBits(first) + 1)
    return turn(first, carried);
  carried.insert(carried.begin(), first);
  const Values results = builder.While(
      carried,
      [&](const Values& now) {
        return Values{builder.Lane("v.lt", ElementType::kI1, {now[0], end})};
      },
      [&](const Values& now) {
        Values next = turn(now[0], {now.begin() + 1, now.end()});
        next.insert(next.begin(), WithConstant(builder, "v.add", now[0], 1));
        return next;
      },
      kind);
  return {results.begin() + 1, results.end()};
}

Value TileLoop(GraphBuilder& builder, const TensorType& type, const Cut& cut,
               const std::vector<LoopAxis>& axes,
               const std::function<Value(const std::vector<Window>&)>& make_tile) {
  Value whole = builder.Undefined(type);
  // `count` tiles of `size` along the first axis, from `start` on.
  const auto add_loop = [&](int64_t start, int64_t size, int64_t count) {
    int64_t turns = count;
    for (size_t i = 1; i < axes.size(); ++i) turns *= axes[i].extent / axes[i].tile;
    const auto turn = [&](Value counter, const Values& carried) {
      std::vector<Window> windows(axes.size());
      for (size_t i = axes.size() - 1; i > 0; --i) {
        const int64_t tiles = axes[i].extent / axes[i].tile;
        const Value place = tiles == 1 ? ScalarConstant(builder, 0)
                                       : WithConstant(builder, "v.rem", counter, tiles);
        windows[i] = {WithConstant(builder, "v.mul", place, axes[i].tile), axes[i].tile};
        counter = WithConstant(builder, "v.div", counter, tiles);
      }
      windows[0] = {
          WithConstant(builder, "v.add",
                       WithConstant(builder, "v.mul", counter, count > 1 ? size : 0), start),
          size};
      const Value tile = make_tile(windows);
      Positions positions = SamePositions(type.shape.size());
      for (size_t i = 0; i < axes.size(); ++i) positions[cut[i]].dynamic = windows[i].start;
      return Values{builder.Update(carried[0], tile, positions)};
    };
    // The cores share the kernels of an only turn. Any other stays in one core's VMEM.
    const bool is_only_turn = turns == 1 && size == axes[0].extent;
    whole = CountedLoop(
        builder, {is_only_turn ? op::While::Turns::kInOrder : op::While::Turns::kIndependent},
        ScalarConstant(builder, 0), ScalarConstant(builder, turns), {whole}, turn)[0];
  };
  const auto [extent, tile] = axes[0];
  add_loop(0, tile, extent / tile);
  if (extent % tile != 0) add_loop(extent - extent % tile, extent % tile, 1);
  return whole;
}

}  // namespace tpuvp::compiler::groups
