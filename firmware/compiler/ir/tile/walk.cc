#include "firmware/compiler/ir/tile/walk.h"

#include <iterator>
#include <utility>

namespace tpuvp::compiler {
namespace {

template <typename BlockType, typename StatementType>
std::vector<BlockType*> InnerBlocks(StatementType& statement) {
  if (auto* loop = std::get_if<For>(&statement.what)) return {&loop->body};
  if (auto* loop = std::get_if<While>(&statement.what)) return {&loop->head, &loop->body};
  if (auto* kernel = std::get_if<Kernel>(&statement.what)) return {&kernel->body};
  if (auto* exchange = std::get_if<Exchange>(&statement.what)) return {&exchange->body};
  if (auto* choice = std::get_if<If>(&statement.what)) {
    return {&choice->then_body, &choice->else_body};
  }
  return {};
}

void AppendUses(const Statement& statement, std::vector<BufferUse>& uses) {
  const auto read = [&](BufferId buffer, Unit unit) { uses.push_back({buffer, unit}); };
  const auto write = [&](BufferId buffer, Unit unit) {
    uses.emplace_back(BufferUse{buffer, unit}).writes = true;
  };
  if (const auto* copy = std::get_if<Copy>(&statement.what)) {
    const Unit unit = DmaQueue(copy->dma_queue);
    const bool is_signalled = !copy->done_semaphore.Is(kNoSemaphore);
    if (copy->source) uses.push_back({copy->source->buffer, unit, false, is_signalled});
    uses.push_back({copy->destination.buffer, unit, true, is_signalled});
  } else if (const auto* rows = std::get_if<IndexedCopy>(&statement.what)) {
    const Unit unit = DmaQueue(rows->dma_queue);
    read(rows->indices.buffer, unit);
    read((rows->gathers() ? rows->table : rows->list).buffer, unit);
    write((rows->gathers() ? rows->list : rows->table).buffer, unit);
  } else if (const auto* matmul = std::get_if<Matmul>(&statement.what)) {
    read(matmul->lhs.buffer, kFirstMxuQueue);
    read(matmul->rhs.buffer, kFirstMxuQueue);
    if (!matmul->accumulate.Is(0)) read(matmul->acc.buffer, kFirstMxuQueue);
    write(matmul->acc.buffer, kFirstMxuQueue);
  } else if (const auto* vector = std::get_if<Vector>(&statement.what)) {
    for (const bool writes : {false, true}) {
      for (const Vector::Operand& operand : vector->operands) {
        if (operand.written == writes) uses.push_back({operand.view.buffer, kVectorQueue, writes});
      }
    }
  } else if (const auto* load = std::get_if<Load>(&statement.what)) {
    read(load->source.buffer, kScalarQueue);
  } else if (const auto* store = std::get_if<Store>(&statement.what)) {
    write(store->destination.buffer, kScalarQueue);
  } else if (const auto* exchange = std::get_if<Exchange>(&statement.what)) {
    for (const BufferId buffer : exchange->reads) read(buffer, exchange->gate);
    for (const BufferId buffer : exchange->writes) write(buffer, exchange->gate);
  } else {
    if (const auto* kernel = std::get_if<Kernel>(&statement.what)) {
      // Once the core has waited for its copies, any queue can tell of the kernel's end.
      for (const Unit unit : {kScalarQueue, kVectorQueue}) {
        for (const BufferId buffer : kernel->reads) read(buffer, unit);
        for (const BufferId buffer : kernel->writes) write(buffer, unit);
      }
    }
    for (const Block* block : BlocksOf(statement)) {
      for (const Statement& inner : *block) AppendUses(inner, uses);
    }
  }
}

}  // namespace

std::vector<Block*> BlocksOf(Statement& statement) { return InnerBlocks<Block>(statement); }

std::vector<const Block*> BlocksOf(const Statement& statement) {
  return InnerBlocks<const Block>(statement);
}

std::vector<BufferUse> BufferUsesOf(const Statement& statement) {
  std::vector<BufferUse> uses;
  AppendUses(statement, uses);
  return uses;
}

std::vector<const Expr*> ExprsOf(const Statement& statement) {
  std::vector<const Expr*> exprs;
  const auto add_all = [&exprs](const std::vector<Expr>& list) {
    for (const Expr& expr : list) exprs.push_back(&expr);
  };
  std::visit(Overloaded{
                 [&](const Copy& copy) {
                   exprs = {&copy.destination.offset, &copy.peer, &copy.done_semaphore,
                            &copy.arrival_semaphore};
                   if (copy.source) exprs.push_back(&copy.source->offset);
                   add_all(copy.extents);
                   for (const Copy::Padding& padding : copy.padding)
                     exprs.insert(exprs.end(), {&padding.before, &padding.after});
                 },
                 [&](const IndexedCopy& copy) {
                   exprs = {&copy.table.offset, &copy.list.offset, &copy.indices.offset,
                            &copy.count, &copy.row_bytes};
                 },
                 [&](const Matmul& m) {
                   exprs = {&m.acc.offset, &m.lhs.offset, &m.rhs.offset, &m.batch,
                            &m.m,          &m.n,          &m.k,          &m.accumulate};
                 },
                 [&](const Vector& vector) {
                   for (const auto& operand : vector.operands)
                     exprs.push_back(&operand.view.offset);
                   add_all(vector.extents);
                   add_all(vector.parameters);
                 },
                 [&](const Assign& assign) { exprs = {&assign.value}; },
                 [&](const Load& load) { exprs = {&load.source.offset}; },
                 [&](const Store& store) {
                   exprs = {&store.destination.offset, &store.value};
                 },
                 [&](const Abort&) {},
                 [&](const For& loop) {
                   exprs = {&loop.begin, &loop.end};
                 },
                 [&](const If& choice) { exprs = {&choice.condition}; },
                 [&](const While& loop) { exprs = {&loop.condition}; },
                 [&](const Kernel&) {},
                 [&](const Exchange&) {},
                 [&](const Wait& wait) {
                   exprs = {&wait.semaphore, &wait.count};
                 },
                 [&](const Signal& signal) {
                   exprs = {&signal.semaphore, &signal.peer, &signal.count};
                 },
             },
             statement.what);
  return exprs;
}

std::vector<Expr*> ExprsOf(Statement& statement) {
  std::vector<Expr*> exprs;
  for (const Expr* expr : ExprsOf(std::as_const(statement)))
    exprs.push_back(const_cast<Expr*>(expr));
  return exprs;
}

std::vector<View*> ViewsOf(Statement& statement) {
  std::vector<View*> views;
  std::visit(Overloaded{
                 [&](Copy& copy) {
                   views = {&copy.destination};
                   if (copy.source) views.push_back(&*copy.source);
                 },
                 [&](IndexedCopy& copy) {
                   views = {&copy.table, &copy.list, &copy.indices};
                 },
                 [&](Matmul& matmul) {
                   views = {&matmul.acc, &matmul.lhs, &matmul.rhs};
                 },
                 [&](Vector& vector) {
                   for (Vector::Operand& operand : vector.operands) views.push_back(&operand.view);
                 },
                 [&](Load& load) { views = {&load.source}; },
                 [&](Store& store) { views = {&store.destination}; },
                 [](auto&) {},
             },
             statement.what);
  return views;
}

std::optional<Variable> VariableSetBy(const Statement& statement) {
  if (const auto* assign = std::get_if<Assign>(&statement.what)) return assign->variable;
  if (const auto* load = std::get_if<Load>(&statement.what)) return load->variable;
  if (const auto* loop = std::get_if<For>(&statement.what)) return loop->variable;
  return std::nullopt;
}

void ForEachVariable(const Expr& expr, const std::function<void(Variable)>& visit) {
  if (const std::optional<Variable> variable = expr.variable()) visit(*variable);
  if (const Expr::Binary* binary = expr.binary()) {
    ForEachVariable(binary->left, visit);
    ForEachVariable(binary->right, visit);
  }
}

void ForEachStatement(const Block& block, const std::function<void(const Statement&)>& visit) {
  for (const Statement& statement : block) {
    visit(statement);
    for (const Block* inner : BlocksOf(statement)) ForEachStatement(*inner, visit);
  }
}

void Append(Block statements, Block& block) {
  std::move(statements.begin(), statements.end(), std::back_inserter(block));
}

}  // namespace tpuvp::compiler
