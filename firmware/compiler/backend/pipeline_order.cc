#include "firmware/compiler/backend/pipeline_order.h"

#include <map>
#include <set>

#include "firmware/compiler/backend/access_history.h"

namespace tpuvp::compiler {
namespace {

// Edges past these share bits, which only makes them wait more often.
constexpr size_t kMaskBits = 63;

// A stage must wait for a unit.
struct Edge {
  size_t stage;
  Channel channel;
  int64_t bit;
};

// For each stage, the bits of its edges.
struct StageMasks {
  int64_t consumes = 0;
  int64_t produces = 0;
};

class StageOrder {
 public:
  StageOrder(For& loop, int depth, Program& program, Channels& channels)
      : loop_(loop), program_(program), channels_(channels), masks_(loop.body.size()) {
    FindEdges(depth);
    ForEachStatement(loop.body, [this](const Statement& statement) {
      if (const auto variable = VariableSetBy(statement)) set_in_body_.insert(variable->id);
    });
  }

  Block Apply() {
    if (edges_.empty()) return {};
    // Edges whose producer has run unheard, whose pair this iteration issues, and whose producer
    // runs in this iteration.
    const Variable open = NewVariable();
    const Variable due = NewVariable();
    const Variable opening = NewVariable();
    Block body = {{Assign{due, 0}}, {Assign{opening, 0}}};
    for (size_t stage = 0; stage < masks_.size(); ++stage) {
      const Block marks = {{Assign{due, Expr(due) | masks_[stage].consumes}},
                           {Assign{opening, Expr(opening) | masks_[stage].produces}}};
      Append(WhenActive({loop_.body[stage]}, marks), body);
    }
    body.push_back({Assign{due, Expr(due) & open}});
    body.push_back({Assign{open, (Expr(open) ^ due) | opening}});
    for (const Edge& edge : edges_) {
      body.push_back({If{Expr(due) & edge.bit, channels_.Signals(edge.channel), {}}});
    }
    for (size_t stage = 0; stage < masks_.size(); ++stage) {
      for (const Edge& edge : edges_) {
        if (edge.stage != stage) continue;
        body.push_back({If{Expr(due) & edge.bit, channels_.Waits(edge.channel), {}}});
      }
      body.push_back(std::move(loop_.body[stage]));
    }
    loop_.body = std::move(body);
    return {{Assign{open, 0}}};
  }

 private:
  Variable NewVariable() { return {program_.variable_count++}; }

  void FindEdges(int depth) {
    std::vector<std::pair<size_t, MemoryAccess>> accesses;
    for (size_t stage = 0; stage < masks_.size(); ++stage) {
      for (const MemoryAccess& access : AccessesOf(loop_.body[stage], program_)) {
        accesses.emplace_back(stage, access);
      }
    }
    std::map<std::tuple<size_t, Unit, Unit>, int64_t> bits;
    for (const auto& [stage, later] : accesses) {
      for (const auto& [other, earlier] : accesses) {
        const bool in_order = earlier.unit == kScalarQueue ||
                              (earlier.unit == later.unit && channels_.KeepsOrder(later.unit));
        const bool own = other == stage && earlier.unit == later.unit;
        if (own || in_order || !earlier.ConflictsWith(later)) continue;
        int64_t& bit = bits[{stage, earlier.unit, later.unit}];
        if (bit == 0) {
          bit = int64_t{1} << edges_.size() % kMaskBits;
          edges_.push_back({stage, {earlier.unit, later.unit, kOwnCore, depth}, bit});
        }
        masks_[stage].consumes |= bit;
        masks_[other].produces |= bit;
      }
    }
  }

  bool IsKnownAtTop(const Expr& condition) const {
    bool known = true;
    ForEachVariable(condition, [&](Variable used) { known &= set_in_body_.count(used.id) == 0; });
    return known;
  }

  // Code for the top of the body, which runs `marks` if `block` may issue a command.
  Block WhenActive(const Block& block, const Block& marks) const {
    Block guarded;
    for (const Statement& statement : block) {
      if (BufferUsesOf(statement).empty()) continue;
      const auto* choice = std::get_if<If>(&statement.what);
      if (choice == nullptr || !IsKnownAtTop(choice->condition)) return marks;
      guarded.push_back({If{choice->condition, WhenActive(choice->then_body, marks),
                            WhenActive(choice->else_body, marks)}});
    }
    return guarded;
  }

  For& loop_;
  Program& program_;
  Channels& channels_;
  std::vector<StageMasks> masks_;
  std::vector<Edge> edges_;
  std::set<int> set_in_body_;
};

}  // namespace

Block OrderStages(For& loop, int depth, Program& program, Channels& channels) {
  return StageOrder(loop, depth, program, channels).Apply();
}

}  // namespace tpuvp::compiler
