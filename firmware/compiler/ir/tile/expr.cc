#include "firmware/compiler/ir/tile/expr.h"

#include <fmt/core.h>

#include <algorithm>

namespace tpuvp::compiler {
namespace {

int64_t Evaluate(ScalarOp op, int64_t a, int64_t b) {
  const auto ua = static_cast<uint64_t>(a);
  const auto ub = static_cast<uint64_t>(b);
  switch (op) {
    case ScalarOp::kAdd:
      return ua + ub;
    case ScalarOp::kSub:
      return ua - ub;
    case ScalarOp::kMul:
      return ua * ub;
    case ScalarOp::kDiv:
      return b == 0 ? -1 : b == -1 ? static_cast<int64_t>(-ua) : a / b;
    case ScalarOp::kRem:
      return b == 0 ? a : b == -1 ? 0 : a % b;
    case ScalarOp::kMin:
      return std::min(a, b);
    case ScalarOp::kMax:
      return std::max(a, b);
    case ScalarOp::kAnd:
      return a & b;
    case ScalarOp::kOr:
      return a | b;
    case ScalarOp::kXor:
      return a ^ b;
    case ScalarOp::kSll:
      return ua << (b & 63);
    case ScalarOp::kSrl:
      return ua >> (b & 63);
    case ScalarOp::kSra:
      return a >> (b & 63);
    case ScalarOp::kLess:
      return a < b;
    case ScalarOp::kEqual:
      return a == b;
    case ScalarOp::kBelow:
      return ua < ub;
  }
  return 0;
}

bool Commutes(ScalarOp op) {
  using S = ScalarOp;
  return op == S::kAdd || op == S::kMul || op == S::kMin || op == S::kMax || op == S::kAnd ||
         op == S::kOr || op == S::kXor || op == S::kEqual;
}

// The constant of `x op constant`.
std::optional<int64_t> TrailingConstant(const Expr& expr, ScalarOp op) {
  const Expr::Binary* binary = expr.binary();
  return binary != nullptr && binary->op == op ? binary->right.constant() : std::nullopt;
}

std::optional<Expr> SimplifyWithConstant(ScalarOp op, const Expr& left, int64_t right) {
  using S = ScalarOp;
  if (op == S::kSub) return left + Evaluate(S::kSub, 0, right);
  if (right == 0 && (op == S::kMul || op == S::kAnd)) return Expr(0);
  if (right == 0 && (op == S::kAdd || op == S::kOr || op == S::kXor)) return left;
  if (right == 0 && (op == S::kSll || op == S::kSrl || op == S::kSra)) return left;
  if (right == 1 && (op == S::kMul || op == S::kDiv)) return left;
  if (right == 1 && op == S::kRem) return Expr(0);
  if (op == S::kAdd || op == S::kMul) {
    if (const auto inner = TrailingConstant(left, op)) {
      return Expr::Apply(op, left.binary()->left, Evaluate(op, *inner, right));
    }
  }
  return std::nullopt;
}

}  // namespace

Expr Expr::Apply(ScalarOp op, const Expr& left, const Expr& right) {
  if (left.constant() && right.constant()) return Evaluate(op, left.constant_, right.constant_);
  if (left.constant() && Commutes(op)) return Apply(op, right, left);
  if (right.constant()) {
    if (auto simpler = SimplifyWithConstant(op, left, right.constant_)) return *simpler;
  } else if (op == ScalarOp::kAdd) {
    // Constants move to the end of a sum, where they meet.
    if (const auto tail = TrailingConstant(left, op)) return left.binary_->left + right + *tail;
    if (const auto tail = TrailingConstant(right, op)) return left + right.binary_->left + *tail;
  }
  Expr result;
  result.binary_ = std::make_shared<Binary>(Binary{op, left, right});
  return result;
}

std::string ToString(const Expr& expr) {
  constexpr const char* kSymbols[] = {"+", "-", "*",  "/",   "%",  "min", "max", "&",
                                      "|", "^", "<<", ">>>", ">>", "<",   "==",  "<u"};
  if (const auto constant = expr.constant()) return std::to_string(*constant);
  if (const auto variable = expr.variable()) {
    if (variable->id == kCoreIndex.id) return "core";
    return variable->id == kChipIndex.id ? "chip" : fmt::format("i{}", variable->id);
  }
  const Expr::Binary& binary = *expr.binary();
  return fmt::format("({} {} {})", ToString(binary.left), kSymbols[static_cast<int>(binary.op)],
                     ToString(binary.right));
}

}  // namespace tpuvp::compiler
