#include "firmware/compiler/passes/order/dependences.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "firmware/compiler/ir/tile/walk.h"

namespace tpuvp::compiler::order {
namespace {

enum class Resource : uint8_t { kBuffer, kVariable, kNetwork };
// Whether a statement writes each resource that it uses.
using ResourceUses = std::map<std::pair<Resource, int>, bool>;

void AddVariableUses(const Statement& statement, ResourceUses& uses) {
  for (const Expr* expr : ExprsOf(statement)) {
    ForEachVariable(*expr, [&](Variable read) {
      uses.try_emplace({Resource::kVariable, read.id});
    });
  }
  if (const auto set = VariableSetBy(statement)) uses[{Resource::kVariable, set->id}] = true;
  for (const Block* block : BlocksOf(statement)) {
    for (const Statement& inner : *block) AddVariableUses(inner, uses);
  }
}

ResourceUses ResourceUsesOf(Statement& statement) {
  ResourceUses uses;
  for (const BufferUse& use : BufferUsesOf(statement))
    uses[{Resource::kBuffer, use.buffer}] |= use.writes;
  AddVariableUses(statement, uses);
  if (UsesNetwork(statement)) uses[{Resource::kNetwork, 0}] = FlightOf(statement) == nullptr;
  return uses;
}

}  // namespace

Exchange* FlightOf(Statement& statement) {
  auto* kernel = std::get_if<Kernel>(&statement.what);
  if (kernel == nullptr || kernel->body.size() != 1) return nullptr;
  // Of two cores, only the first runs it.
  auto* choice = std::get_if<If>(&kernel->body[0].what);
  Block& body = choice != nullptr ? choice->then_body : kernel->body;
  auto* exchange = body.size() == 1 ? std::get_if<Exchange>(&body[0].what) : nullptr;
  return exchange != nullptr && !exchange->legs.empty() ? exchange : nullptr;
}

bool UsesNetwork(const Statement& statement) {
  const auto* copy = std::get_if<Copy>(&statement.what);
  const auto* signal = std::get_if<Signal>(&statement.what);
  if (std::holds_alternative<Exchange>(statement.what) || (copy && !copy->peer.Is(kThisCore)) ||
      (signal && !signal->peer.Is(kThisCore)))
    return true;
  const std::vector<const Block*> blocks = BlocksOf(statement);
  return std::any_of(blocks.begin(), blocks.end(), [](const Block* block) {
    return std::any_of(block->begin(), block->end(), UsesNetwork);
  });
}

Dependences::Dependences(Block& block) : before_(block.size()), after_(block.size()) {
  struct Users {
    std::vector<int> writer;
    std::vector<int> readers;
  };
  std::map<ResourceUses::key_type, Users> by_resource;
  for (int i = 0; i < size(); ++i) {
    std::set<int> earlier;
    for (const auto& [resource, writes] : ResourceUsesOf(block[i])) {
      Users& users = by_resource[resource];
      earlier.insert(users.writer.begin(), users.writer.end());
      if (writes) {
        earlier.insert(users.readers.begin(), users.readers.end());
        users = {{i}, {}};
      } else {
        users.readers.push_back(i);
      }
    }
    before_[i].assign(earlier.begin(), earlier.end());
    for (const int other : earlier) after_[other].push_back(i);
  }
}

std::vector<int> Dependences::Ordered(
    const std::function<size_t(const std::vector<int>&)>& choose) const {
  std::vector<size_t> waits_for;
  std::vector<int> ready;
  for (int i = 0; i < size(); ++i) {
    if (waits_for.emplace_back(before_[i].size()) == 0) ready.push_back(i);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    std::swap(ready[choose(ready)], ready.back());
    order.push_back(ready.back());
    ready.pop_back();
    for (const int next : after_[order.back()]) {
      if (--waits_for[next] == 0) ready.push_back(next);
    }
  }
  return order;
}

}  // namespace tpuvp::compiler::order
