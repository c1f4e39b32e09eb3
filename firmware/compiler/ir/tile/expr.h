#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace tpuvp::compiler {

// A 64-bit integer that the scalar core holds.
struct Variable {
  int id = 0;
};

// Set before the program starts.
inline constexpr Variable kCoreIndex{0};
inline constexpr Variable kChipIndex{1};
inline constexpr int kFirstFreeVariable = 2;

// Signed, with RV64's results for a zero divisor and for shifts. Comparisons give 0 or 1.
enum class ScalarOp : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kRem,
  kMin,
  kMax,
  kAnd,
  kOr,
  kXor,
  kSll,
  kSrl,
  kSra,
  kLess,
  kEqual,
  // Less, as unsigned numbers.
  kBelow,
};

// An immutable integer expression. Constants fold as it is built.
class Expr {
 public:
  struct Binary;

  // Implicit, so that address arithmetic reads as arithmetic.
  Expr(int64_t constant = 0) : constant_(constant) {}
  Expr(Variable variable) : variable_(variable) {}

  static Expr Apply(ScalarOp op, const Expr& left, const Expr& right);

  // Exactly one of the three is set.
  std::optional<int64_t> constant() const {
    return variable_ || binary_ ? std::nullopt : std::optional(constant_);
  }
  std::optional<Variable> variable() const { return variable_; }
  const Binary* binary() const { return binary_.get(); }

  bool Is(int64_t value) const { return constant() == value; }

 private:
  int64_t constant_ = 0;
  std::optional<Variable> variable_;
  std::shared_ptr<const Binary> binary_;
};

struct Expr::Binary {
  ScalarOp op;
  Expr left;
  Expr right;
};

inline Expr operator+(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kAdd, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kSub, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kMul, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kDiv, a, b); }
inline Expr operator%(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kRem, a, b); }
inline Expr operator&(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kAnd, a, b); }
inline Expr operator|(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kOr, a, b); }
inline Expr operator^(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kXor, a, b); }
inline Expr Min(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kMin, a, b); }
inline Expr Max(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kMax, a, b); }
inline Expr Less(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kLess, a, b); }
inline Expr Equal(const Expr& a, const Expr& b) { return Expr::Apply(ScalarOp::kEqual, a, b); }
// Whether `a` is at least 0 and less than `end`, which must not be negative.
inline Expr Below(const Expr& a, const Expr& end) { return Expr::Apply(ScalarOp::kBelow, a, end); }
inline Expr Not(const Expr& a) { return Equal(a, 0); }

std::string ToString(const Expr& expr);

}  // namespace tpuvp::compiler
