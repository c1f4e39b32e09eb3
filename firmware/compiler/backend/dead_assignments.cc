#include "firmware/compiler/backend/dead_assignments.h"

#include <algorithm>
#include <set>

#include "firmware/compiler/ir/tile/walk.h"

namespace tpuvp::compiler {
namespace {

using Variables = std::set<int>;

enum class Dead : uint8_t { kKeep, kDrop };

void AddReads(const Statement& statement, Variables& live) {
  for (const Expr* expr : ExprsOf(statement)) {
    ForEachVariable(*expr, [&live](Variable read) { live.insert(read.id); });
  }
}

// Takes the variables that are read after the block, and gives those read from its start on.
Variables Sweep(Block& block, Variables live, Dead dead) {
  const bool drop = dead == Dead::kDrop;
  for (size_t i = block.size(); i-- > 0;) {
    Statement& statement = block[i];
    const std::optional<Variable> set = VariableSetBy(statement);
    if (drop && std::holds_alternative<Assign>(statement.what) && live.count(set->id) == 0) {
      statement = {If{0}};
      continue;
    }
    const std::vector<Block*> blocks = BlocksOf(statement);
    if (std::holds_alternative<For>(statement.what) ||
        std::holds_alternative<While>(statement.what)) {
      // Whatever an iteration reads before setting it is live all round the loop.
      AddReads(statement, live);
      if (set) live.insert(set->id);
      for (Block* inner : blocks) live.merge(Sweep(*inner, {}, Dead::kKeep));
      for (size_t j = 0; drop && j < blocks.size(); ++j) Sweep(*blocks[j], live, Dead::kDrop);
    } else if (!blocks.empty()) {
      Variables before;
      for (Block* inner : blocks) before.merge(Sweep(*inner, live, dead));
      live = std::move(before);
    }
    if (set) live.erase(set->id);
    AddReads(statement, live);
  }
  const auto does_nothing = [](const Statement& statement) {
    const auto* choice = std::get_if<If>(&statement.what);
    return choice != nullptr && choice->then_body.empty() && choice->else_body.empty();
  };
  if (drop) block.erase(std::remove_if(block.begin(), block.end(), does_nothing), block.end());
  return live;
}

}  // namespace

void DropDeadAssignments(Program& program) { Sweep(program.body, {}, Dead::kDrop); }

}  // namespace tpuvp::compiler
