#pragma once

#include <functional>
#include <vector>

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler {

// A visitor of a variant, made of lambdas.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

// What runs a statement, named by its queue. The MXUs work as one unit, named by the first.
using Unit = QueueId;

struct BufferUse {
  BufferId buffer;
  Unit unit;
  bool writes = false;
  // By a copy that has semaphores of its own.
  bool is_signalled = false;
};

// The blocks directly inside a statement, in order.
std::vector<Block*> BlocksOf(Statement& statement);
std::vector<const Block*> BlocksOf(const Statement& statement);

// In program order, with those of inner statements. A command's reads come before its writes.
std::vector<BufferUse> BufferUsesOf(const Statement& statement);

// The statement's own, without those of inner statements.
std::vector<const Expr*> ExprsOf(const Statement& statement);
std::vector<Expr*> ExprsOf(Statement& statement);
std::vector<View*> ViewsOf(Statement& statement);
std::optional<Variable> VariableSetBy(const Statement& statement);

void ForEachVariable(const Expr& expr, const std::function<void(Variable)>& visit);
// Outer statements come before those inside them.
void ForEachStatement(const Block& block, const std::function<void(const Statement&)>& visit);

void Append(Block statements, Block& block);

}  // namespace tpuvp::compiler
