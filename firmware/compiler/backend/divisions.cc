#include "firmware/compiler/backend/divisions.h"

#include <algorithm>
#include <limits>

#include "firmware/compiler/ir/tile/natural_division.h"
#include "firmware/compiler/ir/tile/walk.h"
#include "models/arch/chip/topology.h"

namespace tpuvp::compiler {
namespace {

// The values that a number may have.
struct Range {
  int64_t least = std::numeric_limits<int64_t>::min();
  int64_t most = std::numeric_limits<int64_t>::max();
};

Range Combine(ScalarOp op, Range a, Range b) {
  const bool natural = a.least >= 0 && b.least >= 0;
  Range r;
  switch (op) {
    case ScalarOp::kAdd:
      return __builtin_add_overflow(a.least, b.least, &r.least) ||
                     __builtin_add_overflow(a.most, b.most, &r.most)
                 ? Range{}
                 : r;
    case ScalarOp::kSub:
      return __builtin_sub_overflow(a.least, b.most, &r.least) ||
                     __builtin_sub_overflow(a.most, b.least, &r.most)
                 ? Range{}
                 : r;
    case ScalarOp::kMul:
      return !natural || __builtin_mul_overflow(a.most, b.most, &r.most) ? Range{}
                                                                         : Range{0, r.most};
    case ScalarOp::kDiv:
    case ScalarOp::kRem:
      return natural && b.least > 0 ? Range{0, a.most} : Range{};
    case ScalarOp::kMin:
      return {std::min(a.least, b.least), std::min(a.most, b.most)};
    case ScalarOp::kMax:
      return {std::max(a.least, b.least), std::max(a.most, b.most)};
    case ScalarOp::kAnd:
      return b.least >= 0 ? Range{0, b.most} : Range{};
    default:
      return {};
  }
}

// Follows the range of each variable through the program.
class Divisions {
 public:
  explicit Divisions(int variable_count) : ranges_(variable_count) {
    ranges_[kCoreIndex.id] = ranges_[kChipIndex.id] = {0, kMaxChips};
  }

  void Reduce(Block& block) {
    for (Statement& statement : block) {
      if (auto* loop = std::get_if<For>(&statement.what)) {
        const Range counted = {Reduce(loop->begin).least, Reduce(loop->end).most};
        ranges_[loop->variable.id] = counted;
        Forget(loop->body);
        Reduce(loop->body);
        Forget(loop->body);
        ranges_[loop->variable.id] = {};
      } else if (auto* choice = std::get_if<If>(&statement.what)) {
        ReduceChoice(*choice);
      } else if (auto* repeat = std::get_if<While>(&statement.what)) {
        for (Block* inner : BlocksOf(statement)) Forget(*inner);
        Reduce(repeat->head);
        Reduce(repeat->condition);
        Reduce(repeat->body);
        for (Block* inner : BlocksOf(statement)) Forget(*inner);
      } else if (auto* assign = std::get_if<Assign>(&statement.what)) {
        ranges_[assign->variable.id] = Reduce(assign->value);
      } else {
        for (Expr* expr : ExprsOf(statement)) Reduce(*expr);
        for (Block* inner : BlocksOf(statement)) Reduce(*inner);
        if (const auto loaded = VariableSetBy(statement)) ranges_[loaded->id] = {};
      }
    }
  }

 private:
  using Saved = std::vector<std::pair<int, Range>>;

  Range Reduce(Expr& expr) const {
    if (const auto constant = expr.constant()) return {*constant, *constant};
    if (const auto variable = expr.variable()) return ranges_[variable->id];
    auto [op, left, right] = *expr.binary();
    const Range a = Reduce(left);
    const Range b = Reduce(right);
    const int64_t divisor = right.constant().value_or(0);
    if (a.least >= 0 && divisor > 0 && (op == ScalarOp::kDiv || op == ScalarOp::kRem)) {
      expr = op == ScalarOp::kDiv ? Quotient(left, divisor) : Modulo(left, divisor);
    } else {
      expr = Expr::Apply(op, left, right);
    }
    return Combine(op, a, b);
  }

  void Forget(const Block& block) {
    ForEachStatement(block, [this](const Statement& statement) {
      if (const auto variable = VariableSetBy(statement)) ranges_[variable->id] = {};
    });
  }

  // Learns from each `Not(Less(variable + constant, bound))` that the condition requires.
  void Assume(const Expr& condition, Saved& saved) {
    const Expr::Binary* test = condition.binary();
    if (test == nullptr) return;
    if (test->op == ScalarOp::kAnd) {
      Assume(test->left, saved);
      Assume(test->right, saved);
    }
    const Expr::Binary* less = test->left.binary();
    if (test->op != ScalarOp::kEqual || !test->right.Is(0) || less == nullptr ||
        less->op != ScalarOp::kLess) {
      return;
    }
    Expr::Binary sum = {ScalarOp::kAdd, less->left, 0};
    if (less->left.binary() != nullptr) sum = *less->left.binary();
    const std::optional<Variable> variable = sum.left.variable();
    if (sum.op != ScalarOp::kAdd || !variable || !sum.right.constant()) return;
    Range& range = ranges_[variable->id];
    const Range shift = Reduce(sum.right);
    // The sum may have wrapped.
    if (Combine(ScalarOp::kAdd, range, shift).least == Range{}.least) return;
    Expr bound = less->right;
    saved.emplace_back(variable->id, range);
    range.least = std::max(range.least, Combine(ScalarOp::kSub, Reduce(bound), shift).least);
  }

  void ReduceChoice(If& choice) {
    Saved saved;
    Assume(choice.condition, saved);
    Reduce(choice.then_body);
    for (auto old = saved.rbegin(); old != saved.rend(); ++old) ranges_[old->first] = old->second;
    Forget(choice.then_body);
    Reduce(choice.condition);
    Reduce(choice.else_body);
    Forget(choice.else_body);
  }

  std::vector<Range> ranges_;
};

}  // namespace

void ReduceDivisions(Program& program) { Divisions(program.variable_count).Reduce(program.body); }

}  // namespace tpuvp::compiler
