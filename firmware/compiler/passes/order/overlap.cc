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
  TaskGraph(const Block& block, const Emitter& emitter) : emitter_(emitter), tasks_(block.size()) {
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
  struct Users {
    int writer = -1;
    std::vector<int> readers;
  };

  void Add(const Statement& statement, int index) {
    std::set<BufferId> buffers;
    for (const BufferUse& use : BufferUsesOf(statement)) {
      Use(Resource::kBuffer, use.buffer, use.writes, index);
      const Buffer& buffer = emitter_.buffer(use.buffer);
      if (!buffers.insert(use.buffer).second || buffer.space == MemorySpace::kVmem) continue;
      const int64_t bytes = std::max<int64_t>(buffer.bytes, 1);
      tasks_[index].cycles += emitter_.machine().CopyCycles(buffer.space, bytes, bytes, bytes, 1);
    }
    if (!buffers.empty()) tasks_[index].cycles += emitter_.machine().copy_latency_cycles;
    AddOwnUses(statement, index);
    for (const Block* inner : BlocksOf(statement)) {
      ForEachStatement(*inner, [&](const Statement& each) { AddOwnUses(each, index); });
    }
  }

  void AddOwnUses(const Statement& statement, int index) {
    for (const Expr* expr : ExprsOf(statement)) {
      ForEachVariable(*expr,
                      [&](Variable read) { Use(Resource::kVariable, read.id, false, index); });
    }
    if (const auto set = VariableSetBy(statement)) Use(Resource::kVariable, set->id, true, index);
    if (const auto* exchange = std::get_if<Exchange>(&statement.what)) {
      Use(Resource::kNetwork, 0, true, index);
      tasks_[index].deadline = index;
      tasks_[index].flight_cycles = exchange->flight_cycles;
    }
  }

  void Use(Resource kind, int id, bool writes, int index) {
    Users& users = users_[{kind, id}];
    Order(users.writer, index);
    if (!writes) return users.readers.push_back(index);
    for (const int reader : users.readers) Order(reader, index);
    users = {index, {}};
  }

  void Order(int first, int then) {
    if (first < 0 || first == then) return;
    tasks_[first].followers.push_back(then);
    ++tasks_[then].waits_for;
  }

  const Emitter& emitter_;
  std::vector<Task> tasks_;
  std::map<std::pair<Resource, int>, Users> users_;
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

}  // namespace

void OverlapExchanges(Block& block, const Emitter& emitter) {
  TaskGraph graph(block, emitter);
  Block ordered;
  for (const int index : ListSchedule(graph.tasks())) ordered.push_back(std::move(block[index]));
  block = std::move(ordered);
}

}  // namespace tpuvp::compiler
