#include "firmware/compiler/passes/order/order.h"

#include <functional>

#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/compiler/passes/order/least_memory.h"
#include "firmware/compiler/passes/order/overlap/overlap.h"

namespace tpuvp::compiler {
namespace {

// Inner blocks first. The moves that hand a loop's counters to its next turn stay last.
void ForEachBlockOfKernels(Block& block, const std::function<Block(Block)>& reorder) {
  for (Statement& statement : block) {
    if (std::holds_alternative<Kernel>(statement.what)) continue;
    for (Block* inner : BlocksOf(statement)) ForEachBlockOfKernels(*inner, reorder);
  }
  const auto is_move = [](const Statement& statement) {
    const auto* assignment = std::get_if<Assign>(&statement.what);
    return assignment != nullptr && assignment->value.binary() == nullptr;
  };
  const auto end = std::find_if_not(block.rbegin(), block.rend(), is_move).base();
  Block moves(end, block.end());
  block.erase(end, block.end());
  block = reorder(std::move(block));
  Append(std::move(moves), block);
}

}  // namespace

void OrderStatements(Program& program, OrderGoal goal, const Machine& machine) {
  if (goal == OrderGoal::kLeastMemory) {
    const std::vector<int> uses = order::UseCountsOf(program.body, program);
    ForEachBlockOfKernels(program.body, [&](Block block) {
      return order::WithLeastMemory(std::move(block), program, uses);
    });
  } else if (program.reserved_semaphores > 0) {
    ForEachBlockOfKernels(program.body, [&](Block block) {
      return order::Overlapped(std::move(block), program, machine);
    });
  }
}

}  // namespace tpuvp::compiler
