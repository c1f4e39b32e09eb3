#include "firmware/compiler/passes/order/overlap.h"

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <utility>

#include "firmware/compiler/ir/tile/walk.h"

namespace tpuvp::compiler {
namespace {

struct Task {
  std::vector<int> followers;
  int waits_for = 0;
  // The first exchange that cannot start without it.
  int deadline = INT_MAX;
  // A rough least time that it keeps the chip busy, and that it leaves the network busy after that.
  double cycles = 0;
  double flight_cycles = 0;
};

class TaskGraph {
 public:
  TaskGraph(const Block& block, const Program& program, const Machine& machine)
      : program_(program), machine_(machine), tasks_(block.size()) {
    for (size_t i = 0; i < block.size(); ++i) Add(block[i], static_cast<int>(i));
    for (auto task = tasks_.rbegin(); task != tasks_.rend(); ++task) {
      for (const int follower : task->followers) {
        task->deadline = std::min(task->deadline, tasks_[follower].deadline);
      }
    }
  }

  std::vector<Task>& tasks() { return tasks_; }

 private:
  enum class Resource : uint8_t { kBuffer, kVariable, kNetwork };
  using ResourceId = std::pair<Resource, int>;
  struct Users {
    int writer = -1;
    std::vector<int> readers;
  };

  void Add(const Statement& statement, int index) {
    std::set<BufferId> buffers;
    for (const BufferUse& use : BufferUsesOf(statement)) {
      use.writes ? Write({Resource::kBuffer, use.buffer}, index)
                 : Read({Resource::kBuffer, use.buffer}, index);
      const Buffer& buffer = program_.buffers[use.buffer];
      if (!buffers.insert(use.buffer).second || buffer.space == MemorySpace::kVmem) continue;
      const int64_t bytes = std::max<int64_t>(buffer.bytes, 1);
      tasks_[index].cycles += machine_.CopyCycles(buffer.space, bytes, bytes, bytes, 1);
    }
    if (!buffers.empty()) tasks_[index].cycles += machine_.copy_latency_cycles;
    AddOwnUses(statement, index);
    for (const Block* inner : BlocksOf(statement)) {
      ForEachStatement(*inner, [&](const Statement& each) { AddOwnUses(each, index); });
    }
  }

  void AddOwnUses(const Statement& statement, int index) {
    for (const Expr* expr : ExprsOf(statement)) {
      ForEachVariable(*expr, [&](Variable read) { Read({Resource::kVariable, read.id}, index); });
    }
    if (const auto set = VariableSetBy(statement)) Write({Resource::kVariable, set->id}, index);
    if (const auto* exchange = std::get_if<Exchange>(&statement.what)) {
      Write({Resource::kNetwork, 0}, index);
      tasks_[index].deadline = index;
      tasks_[index].flight_cycles = exchange->flight_cycles;
    }
  }

  void Read(ResourceId resource, int index) {
    Users& users = users_[resource];
    Order(users.writer, index);
    users.readers.push_back(index);
  }

  void Write(ResourceId resource, int index) {
    Users& users = users_[resource];
    Order(users.writer, index);
    for (const int reader : users.readers) Order(reader, index);
    users = {index, {}};
  }

  void Order(int first, int then) {
    if (first < 0 || first == then) return;
    tasks_[first].followers.push_back(then);
    ++tasks_[then].waits_for;
  }

  const Program& program_;
  const Machine& machine_;
  std::vector<Task> tasks_;
  std::map<ResourceId, Users> users_;
};

std::vector<int> ListSchedule(std::vector<Task>& tasks) {
  std::set<std::pair<int, int>> ready;
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].waits_for == 0) ready.emplace(tasks[i].deadline, i);
  }
  const auto release = [&](const Task& ended) {
    for (const int follower : ended.followers) {
      if (--tasks[follower].waits_for == 0) ready.emplace(tasks[follower].deadline, follower);
    }
  };
  std::vector<int> order;
  Task* in_flight = nullptr;
  while (order.size() < tasks.size()) {
    if (in_flight != nullptr && (ready.empty() || in_flight->flight_cycles <= 0)) {
      release(*std::exchange(in_flight, nullptr));
    }
    Task& task = tasks[order.emplace_back(ready.extract(ready.begin()).value().second)];
    if (task.flight_cycles > 0) {
      in_flight = &task;
    } else {
      if (in_flight != nullptr) in_flight->flight_cycles -= task.cycles;
      release(task);
    }
  }
  return order;
}

void Reorder(Block& block, const Program& program, const Machine& machine) {
  for (Statement& statement : block) {
    if (std::holds_alternative<Kernel>(statement.what)) continue;
    for (Block* inner : BlocksOf(statement)) Reorder(*inner, program, machine);
  }
  // The moves that hand a loop's counters to its next turn stay last.
  const auto is_move = [](const Statement& statement) {
    const auto* assignment = std::get_if<Assign>(&statement.what);
    return assignment != nullptr && assignment->value.binary() == nullptr;
  };
  size_t count = block.size();
  while (count > 0 && is_move(block[count - 1])) --count;
  Block ordered(std::make_move_iterator(block.begin()),
                std::make_move_iterator(block.begin() + count));
  TaskGraph graph(ordered, program, machine);
  auto place = block.begin();
  for (const int index : ListSchedule(graph.tasks())) *place++ = std::move(ordered[index]);
}

}  // namespace

void OverlapExchanges(Program& program, const Machine& machine) {
  if (program.reserved_semaphores > 0) Reorder(program.body, program, machine);
}

}  // namespace tpuvp::compiler
