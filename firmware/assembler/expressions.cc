#include "firmware/assembler/expressions.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/assembler/scanner.h"
#include "firmware/assembler/section.h"

namespace tpuvp::assembler {
namespace {

constexpr int kMaxEvaluationDepth = 2000;
constexpr size_t kMaxNodes = 1 << 23;

int64_t High20(int64_t value) {
  if (!IsWithinUpperReach(value)) {
    throw SourceError(fmt::format(
        "{:#x} is beyond the 2 GiB that lui and auipc reach; load the address with la", value));
  }
  return ((value + 0x800) >> 12) & 0xfffff;
}

int64_t Divide(Operator op, int64_t a, int64_t b) {
  if (b == 0) throw SourceError("division by zero");
  if (b == -1) return op == Operator::kDivide ? -static_cast<uint64_t>(a) : 0;
  return op == Operator::kDivide ? a / b : a % b;
}

// As in GNU as: arithmetic wraps, >> is logical, and a true comparison is -1.
int64_t Calculate(Operator op, int64_t a, int64_t b) {
  const uint64_t x = a;
  const uint64_t y = b;
  // clang-format off
  switch (op) {
    case Operator::kAdd: return x + y;
    case Operator::kSubtract: return x - y;
    case Operator::kMultiply: return x * y;
    case Operator::kDivide:
    case Operator::kRemainder: return Divide(op, a, b);
    case Operator::kShiftLeft: return y < 64 ? x << y : 0;
    case Operator::kShiftRight: return y < 64 ? x >> y : 0;
    case Operator::kOr: return a | b;
    case Operator::kAnd: return a & b;
    case Operator::kXor: return a ^ b;
    case Operator::kOrNot: return a | ~b;
    case Operator::kLogicalAnd: return a && b;
    case Operator::kLogicalOr: return a || b;
    case Operator::kEqual: return -(a == b);
    case Operator::kNotEqual: return -(a != b);
    case Operator::kLess: return -(a < b);
    case Operator::kLessOrEqual: return -(a <= b);
    case Operator::kGreater: return -(a > b);
    case Operator::kGreaterOrEqual: return -(a >= b);
    case Operator::kHigh: return High20(a);
    case Operator::kLow: return Low12(a);
  }
  // clang-format on
  return 0;
}

Expression Offset(Expression expression, Operator op, int64_t amount) {
  return {expression.node, Calculate(op, expression.addend, amount)};
}

// A symbol that was used before its definition is an alias of that.
Expression WithoutAlias(Expression expression) {
  if (!expression.node || expression.node->kind != Node::Kind::kAlias) return expression;
  return Offset(expression.node->left, Operator::kAdd, expression.addend);
}

// Whether only fixed bytes lie between two addresses.
bool IsDistanceFixed(const Node* a, const Node* b) {
  return a && b && a->kind == Node::Kind::kAddress && b->kind == Node::Kind::kAddress &&
         a->position.section == b->position.section && a->position.gaps == b->position.gaps;
}

}  // namespace

Node& Expressions::Add(Node::Kind kind) {
  if (nodes_.size() == kMaxNodes) {
    throw SourceError(fmt::format("the program has over {} labels and uses of them", kMaxNodes));
  }
  return nodes_.emplace_back(Node{kind});
}

Expression Expressions::Undefined(std::string_view name) {
  Node& node = Add(Node::Kind::kUndefined);
  node.name = name;
  return {&node};
}

void Expressions::Resolve(Expression undefined, Expression value) {
  undefined.node->kind = Node::Kind::kAlias;
  undefined.node->left = value;
}

Expression Expressions::AddressOf(Position position) {
  Node& node = Add(Node::Kind::kAddress);
  node.position = position;
  return {&node};
}

Expression Expressions::Apply(Operator op, Expression left, Expression right) {
  left = WithoutAlias(left);
  right = WithoutAlias(right);
  const bool additive = op == Operator::kAdd || op == Operator::kSubtract;
  if (right.is_constant() && (additive || left.is_constant()))
    return Offset(left, op, right.addend);
  if (op == Operator::kAdd && left.is_constant()) return Offset(right, op, left.addend);
  if (op == Operator::kSubtract && IsDistanceFixed(left.node, right.node)) {
    return Constant(left.node->position.offset - right.node->position.offset + left.addend -
                    right.addend);
  }
  Node& node = Add(Node::Kind::kOperation);
  node.op = op;
  node.left = left;
  node.right = right;
  return {&node};
}

Expression Expressions::PcRelative(Expression target, Expression pc) {
  const Expression offset = Apply(Operator::kSubtract, target, pc);
  auipcs_[pc.node->position.section].push_back({pc, offset});
  return offset;
}

Expression Expressions::PairedOffset(Expression auipc_label) {
  Node& node = Add(Node::Kind::kPairedOffset);
  node.left = auipc_label;
  return {&node};
}

int64_t Expressions::Evaluate(Expression expression, int depth) {
  Node* node = expression.node;
  if (!node) return expression.addend;
  if (node->layout != layout_) {
    node->value = Compute(*node, depth + 1);
    node->layout = layout_;
  }
  return Calculate(Operator::kAdd, node->value, expression.addend);
}

int64_t Expressions::Compute(const Node& node, int depth) {
  if (depth > kMaxEvaluationDepth) {
    throw SourceError(fmt::format("a symbol depends on itself, or on a chain of over {} others",
                                  kMaxEvaluationDepth));
  }
  switch (node.kind) {
    case Node::Kind::kUndefined:
      throw SourceError(Quoted(node.name) + " is not defined");
    case Node::Kind::kAlias:
      return Evaluate(node.left, depth);
    case Node::Kind::kAddress:
      return node.position.section->AddressOf(node.position);
    case Node::Kind::kOperation:
      return Calculate(node.op, Evaluate(node.left, depth), Evaluate(node.right, depth));
    case Node::Kind::kPairedOffset:
      return Evaluate(OffsetAt(node, depth), depth);
  }
  return 0;
}

Expression Expressions::OffsetAt(const Node& label, int depth) {
  const int64_t pc = Evaluate(label.left, depth);
  const Node* address = WithoutAlias(label.left).node;
  const std::vector<Auipc>& auipcs = auipcs_[address ? address->position.section : nullptr];
  const auto found = std::partition_point(auipcs.begin(), auipcs.end(), [&](const Auipc& auipc) {
    return Evaluate(auipc.pc, depth) < pc;
  });
  if (found == auipcs.end() || Evaluate(found->pc, depth) != pc) {
    throw SourceError("%pcrel_lo takes the label of an auipc that has a %pcrel_hi");
  }
  return found->offset;
}

}  // namespace tpuvp::assembler
