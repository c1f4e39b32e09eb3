#include "firmware/compiler/backend/registers.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "firmware/compiler/backend/dead_assignments.h"
#include "firmware/compiler/backend/divisions.h"
#include "firmware/compiler/backend/live_ranges.h"
#include "firmware/compiler/ir/tile/walk.h"

namespace tpuvp::compiler {
namespace {

// Taken from the back. The firmware's routines keep these.
constexpr std::string_view kVariableRegisters[] = {"gp", "s11", "s10", "s9", "s8", "s7", "s6",
                                                   "s5", "s4",  "s3",  "s2", "s1", "s0"};

void HoldLoopEnds(Block& block, Program& program) {
  Block held;
  for (Statement& statement : block) {
    for (Block* inner : BlocksOf(statement)) HoldLoopEnds(*inner, program);
    if (auto* loop = std::get_if<For>(&statement.what); loop && !loop->end.constant()) {
      const Variable end{program.variable_count++};
      held.push_back({Assign{end, loop->end}});
      loop->end = end;
    }
    held.push_back(std::move(statement));
  }
  block = std::move(held);
}

void Read(const Expr& expr, LiveRanges& ranges) {
  ForEachVariable(expr, [&ranges](Variable variable) { ranges.Use(variable.id, /*reads=*/true); });
}

void Walk(const Block& block, LiveRanges& ranges) {
  for (const Statement& statement : block) {
    ranges.NextStep();
    if (const auto* loop = std::get_if<While>(&statement.what)) {
      ranges.EnterLoop();
      Walk(loop->head, ranges);
      Read(loop->condition, ranges);
      Walk(loop->body, ranges);
      ranges.LeaveLoop();
      continue;
    }
    for (const Expr* expr : ExprsOf(statement)) Read(*expr, ranges);
    if (const auto variable = VariableSetBy(statement)) ranges.Use(variable->id, /*reads=*/false);
    if (const auto* loop = std::get_if<For>(&statement.what)) {
      ranges.EnterLoop();
      Walk(loop->body, ranges);
      Read(Less(loop->variable, loop->end), ranges);
      ranges.LeaveLoop();
    } else {
      for (const Block* inner : BlocksOf(statement)) Walk(*inner, ranges);
    }
  }
}

}  // namespace

Homes AllocateRegisters(Program& program) {
  DropDeadAssignments(program);
  ReduceDivisions(program);
  HoldLoopEnds(program.body, program);
  LiveRanges ranges(program.variable_count);
  Walk(program.body, ranges);
  const std::vector<LiveRange> live = ranges.AcrossLoops();
  std::set<std::pair<int, int>> by_first_step;
  for (int id = kFirstFreeVariable; id < program.variable_count; ++id) {
    if (live[id].used()) by_first_step.emplace(live[id].first, id);
  }

  Homes homes{std::vector<Home>(program.variable_count)};
  std::vector<std::string_view> free(std::begin(kVariableRegisters), std::end(kVariableRegisters));
  std::set<std::pair<int, int>> by_last_step;
  for (const auto& [first, id] : by_first_step) {
    while (!by_last_step.empty() && by_last_step.begin()->first < first) {
      free.push_back(homes.by_variable[by_last_step.begin()->second].register_name);
      by_last_step.erase(by_last_step.begin());
    }
    by_last_step.emplace(live[id].last, id);
    if (free.empty()) {
      // The variable that lives longest belongs to the outermost loop.
      const int spilled = by_last_step.extract(std::prev(by_last_step.end())).value().second;
      homes.by_variable[id] = homes.by_variable[spilled];
      homes.by_variable[spilled] = {{}, homes.slot_count++};
    } else {
      homes.by_variable[id].register_name = free.back();
      free.pop_back();
    }
  }
  return homes;
}

std::string ToString(const Homes& homes) {
  std::string text;
  for (size_t id = 0; id < homes.by_variable.size(); ++id) {
    const auto& [register_name, slot] = homes.by_variable[id];
    const std::string name = ToString(Variable{static_cast<int>(id)});
    if (slot >= 0) text += fmt::format("{} in slot {}\n", name, slot);
    if (!register_name.empty()) text += fmt::format("{} in {}\n", name, register_name);
  }
  return text;
}

}  // namespace tpuvp::compiler
