#include "firmware/compiler/backend/expr_code.h"

#include <algorithm>
#include <array>

#include "firmware/compiler/ir/tile/natural_division.h"

namespace tpuvp::compiler {
namespace {

// An expression needs one more of these only for twice as many terms.
constexpr std::array<Register, 13> kTemporaries = {"t0", "t1", "t2", "t3", "t4", "t5", "a1",
                                                   "a2", "a3", "a4", "a5", "a6", "a7"};
// For the inside of one operation.
constexpr Register kSpare = "t6";
constexpr int kLongestLoadImmediate = 8;
constexpr int kSlotBytes = 8;

struct Mnemonics {
  std::string_view with_register;
  std::string_view with_immediate;
};

// By ScalarOp. The empty ones take several instructions.
constexpr Mnemonics kMnemonics[] = {
    {"add", "addi"}, {"sub", ""},     {"mul", ""},     {"div", ""},
    {"rem", ""},     {"", ""},        {"", ""},        {"and", "andi"},
    {"or", "ori"},   {"xor", "xori"}, {"sll", "slli"}, {"srl", "srli"},
    {"sra", "srai"}, {"slt", "slti"}, {"", ""},        {"sltu", "sltiu"}};

bool FitsImmediate(int64_t value) { return value >= -2048 && value < 2048; }

int TemporariesFor(const Expr& expr) {
  const Expr::Binary* binary = expr.binary();
  if (binary == nullptr) return 1;
  const int left = TemporariesFor(binary->left);
  const int right = TemporariesFor(binary->right);
  return left == right ? left + 1 : std::max(left, right);
}

bool IsZeroOrOne(const Expr& expr) {
  const Expr::Binary* binary = expr.binary();
  if (binary == nullptr) return false;
  if (binary->op == ScalarOp::kLess || binary->op == ScalarOp::kEqual ||
      binary->op == ScalarOp::kBelow)
    return true;
  return (binary->op == ScalarOp::kAnd || binary->op == ScalarOp::kOr) &&
         IsZeroOrOne(binary->left) && (binary->right.Is(1) || IsZeroOrOne(binary->right));
}

}  // namespace

std::string SymbolPlus(std::string_view symbol, int64_t offset) {
  return offset == 0 ? std::string(symbol) : fmt::format("{}{:+}", symbol, offset);
}

Register ExprCode::Value(const Expr& expr, int busy) {
  if (expr.Is(0)) return "zero";
  if (expr.Is(1)) return kOneRegister;
  if (const std::optional<Variable> variable = expr.variable()) {
    const Register home = homes_.by_variable[variable->id].register_name;
    if (!home.empty()) return home;
  }
  Compute(expr, kTemporaries.at(busy), busy);
  return kTemporaries[busy];
}

Register ExprCode::SmallSymbol(std::string_view symbol, int busy) {
  code_.Op("li {}, {}", kTemporaries.at(busy), symbol);
  return kTemporaries[busy];
}

Register ExprCode::Address(const std::string& symbol, bool is_label, const Expr& offset) {
  const Expr::Binary* sum = offset.binary();
  const bool has_tail = sum != nullptr && sum->op == ScalarOp::kAdd && sum->right.constant();
  const int64_t fixed = (has_tail ? sum->right : offset).constant().value_or(0);
  const Register varying = offset.constant() ? "" : Value(has_tail ? sum->left : offset);
  const Register base = kTemporaries[varying.empty() ? 0 : 1];
  code_.Add(fmt::format("{} {}, {}", is_label ? "la" : "li", base, SymbolPlus(symbol, fixed)),
            kLongestLoadImmediate);
  if (!varying.empty()) code_.Op("add {}, {}, {}", kTemporaries[0], varying, base);
  return kTemporaries[0];
}

void ExprCode::Fetch(Variable variable, Register target) {
  const Home& home = homes_.by_variable[variable.id];
  if (variable.id < kFirstFreeVariable) {
    code_.Op("csrr {}, {}", target, variable.id == kCoreIndex.id ? "core_id" : "chip_id");
  } else if (home.slot >= 0) {
    code_.Add(fmt::format("ld {}, {}", target, SymbolPlus(kSlotsSymbol, home.slot * kSlotBytes)),
              2);
  } else if (home.register_name != target) {
    code_.Op("mv {}, {}", target, home.register_name);
  }
}

std::pair<Register, Register> ExprCode::Operands(const Expr::Binary& binary, int busy) {
  if (TemporariesFor(binary.right) > TemporariesFor(binary.left)) {
    const Register right = Value(binary.right, busy);
    return {Value(binary.left, busy + 1), right};
  }
  const Register left = Value(binary.left, busy);
  return {left, Value(binary.right, busy + 1)};
}

bool ExprCode::ComputeWithConstant(const Expr::Binary& binary, Register target, int busy) {
  const ScalarOp op = binary.op;
  const int64_t constant = *binary.right.constant();
  const std::string_view mnemonic = kMnemonics[static_cast<size_t>(op)].with_immediate;
  const bool shifts = op == ScalarOp::kSll || op == ScalarOp::kSrl || op == ScalarOp::kSra;
  if (shifts || (!mnemonic.empty() && FitsImmediate(constant))) {
    code_.Op("{} {}, {}, {}", mnemonic, target, Value(binary.left, busy),
             shifts ? constant & 63 : constant);
  } else if (op == ScalarOp::kEqual && constant == 0) {
    code_.Op("seqz {}, {}", target, Value(binary.left, busy));
  } else if (op == ScalarOp::kMul && IsPowerOfTwo(constant)) {
    code_.Op("slli {}, {}, {}", target, Value(binary.left, busy), __builtin_ctzll(constant));
  } else {
    return false;
  }
  return true;
}

void ExprCode::Compute(const Expr& expr, Register target, int busy) {
  if (const std::optional<int64_t> constant = expr.constant()) {
    return code_.Add(fmt::format("li {}, {}", target, *constant),
                     FitsImmediate(*constant) ? 1 : kLongestLoadImmediate);
  }
  if (const std::optional<Variable> variable = expr.variable()) return Fetch(*variable, target);
  const Expr::Binary& binary = *expr.binary();
  if (binary.right.constant() && ComputeWithConstant(binary, target, busy)) return;
  const auto [left, right] = Operands(binary, busy);
  if (binary.op == ScalarOp::kEqual) {
    code_.Op("xor {}, {}, {}", kSpare, left, right);
    code_.Op("seqz {}, {}", target, kSpare);
  } else if (binary.op == ScalarOp::kMin || binary.op == ScalarOp::kMax) {
    code_.Op("mv {}, {}", kSpare, left);
    code_.Op("{} {}, {}, 1f", binary.op == ScalarOp::kMin ? "blt" : "bge", left, right);
    code_.Op("mv {}, {}", kSpare, right);
    code_.Verbatim("1:");
    code_.Op("mv {}, {}", target, kSpare);
  } else {
    code_.Op("{} {}, {}, {}", kMnemonics[static_cast<size_t>(binary.op)].with_register, target,
             left, right);
  }
}

Register ExprCode::TargetFor(Variable variable) const {
  const Home& home = homes_.by_variable[variable.id];
  return home.slot >= 0 ? kTemporaries[0] : home.register_name;
}

void ExprCode::Keep(Variable variable, Register value) {
  const int slot = homes_.by_variable[variable.id].slot;
  if (slot < 0) return;
  code_.Add(
      fmt::format("sd {}, {}, {}", value, SymbolPlus(kSlotsSymbol, slot * kSlotBytes), kSpare), 2);
}

void ExprCode::Assign(Variable variable, const Expr& value) {
  Compute(value, TargetFor(variable), 0);
  Keep(variable, TargetFor(variable));
}

void ExprCode::Load(Variable variable, std::string_view mnemonic, Register address) {
  code_.Op("{} {}, 0({})", mnemonic, TargetFor(variable), address);
  Keep(variable, TargetFor(variable));
}

void ExprCode::Branch(const Expr& condition, bool when, Code::Label label) {
  const auto branch = [&](Code::Test test, std::pair<Register, Register> operands) {
    code_.Branch(when ? test : Opposite(test), operands.first, operands.second, label);
  };
  if (const std::optional<int64_t> constant = condition.constant()) {
    if ((*constant != 0) == when) code_.Jump(label);
    return;
  }
  const Expr::Binary* binary = condition.binary();
  const auto is = [binary](ScalarOp op) { return binary != nullptr && binary->op == op; };
  if (is(ScalarOp::kEqual) && binary->right.Is(0)) {
    Branch(binary->left, !when, label);
  } else if (is(ScalarOp::kEqual) || is(ScalarOp::kLess)) {
    branch(is(ScalarOp::kEqual) ? Code::Test::kEqual : Code::Test::kLess, Operands(*binary, 0));
  } else if (is(ScalarOp::kAnd) && binary->right.Is(1) && IsZeroOrOne(condition)) {
    Branch(binary->left, when, label);
  } else if (when ? is(ScalarOp::kOr) : is(ScalarOp::kAnd) && IsZeroOrOne(condition)) {
    Branch(binary->left, when, label);
    Branch(binary->right, when, label);
  } else {
    branch(Code::Test::kNotEqual, {Value(condition), "zero"});
  }
}

}  // namespace tpuvp::compiler
