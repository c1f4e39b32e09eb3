#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tpuvp::assembler {

struct Section;
struct Node;

// A place in a section: after this many fixed bytes, and this many gaps of a size yet unknown.
struct Position {
  const Section* section = nullptr;
  uint64_t offset = 0;
  size_t gaps = 0;
};

// A constant plus, unless the node is null, something that is known only after layout.
struct Expression {
  Node* node = nullptr;
  int64_t addend = 0;

  bool is_constant() const { return node == nullptr; }
};

constexpr Expression Constant(int64_t value) { return {nullptr, value}; }

// clang-format off
enum class Operator : uint8_t {
  kAdd, kSubtract, kMultiply, kDivide, kRemainder, kShiftLeft, kShiftRight,
  kOr, kAnd, kXor, kOrNot, kLogicalAnd, kLogicalOr,
  kEqual, kNotEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual,
  kHigh, kLow,  // %hi and %lo of the left operand
};
// clang-format on

struct Node {
  enum class Kind : uint8_t { kUndefined, kAlias, kAddress, kOperation, kPairedOffset };

  Kind kind = Kind::kUndefined;
  Operator op = Operator::kAdd;
  uint32_t layout = 0;  // The layout for which `value` holds.
  int64_t value = 0;
  Expression left;
  Expression right;
  Position position;
  std::string_view name;
};

// Builds expressions, folding what is known already, and evaluates the rest. Throws SourceError.
class Expressions {
 public:
  // Stands for a symbol until Resolve gives its value. The name must outlive this object.
  Expression Undefined(std::string_view name);
  static void Resolve(Expression undefined, Expression value);

  Expression AddressOf(Position position);
  Expression Apply(Operator op, Expression left, Expression right = {});

  // target - pc for the auipc at `pc`; and the same again, for the %pcrel_lo that names it.
  Expression PcRelative(Expression target, Expression pc);
  Expression PairedOffset(Expression auipc_label);

  void AddressesChanged() { ++layout_; }
  int64_t Evaluate(Expression expression) { return Evaluate(expression, 0); }

 private:
  struct Auipc {
    Expression pc;
    Expression offset;
  };

  Node& Add(Node::Kind kind);
  int64_t Evaluate(Expression expression, int depth);
  int64_t Compute(const Node& node, int depth);
  Expression OffsetAt(const Node& label, int depth);

  std::deque<Node> nodes_;
  std::unordered_map<const Section*, std::vector<Auipc>> auipcs_;  // In address order.
  uint32_t layout_ = 1;
};

// The sign-extended low 12 bits, which addi adds to what lui or auipc made.
constexpr int64_t Low12(int64_t value) { return ((value & 0xfff) ^ 0x800) - 0x800; }

// Whether lui or auipc, with a 12-bit immediate, can make the value.
constexpr bool IsWithinUpperReach(int64_t value) {
  return value >= -0x80000800LL && value < 0x7ffff800;
}

}  // namespace tpuvp::assembler
