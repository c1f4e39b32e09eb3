#pragma once

#include <string>
#include <string_view>

#include "firmware/compiler/backend/code.h"
#include "firmware/compiler/backend/registers.h"
#include "firmware/compiler/ir/tile/expr.h"

namespace tpuvp::compiler {

using Register = std::string_view;

// Holds 1 throughout.
inline constexpr Register kOneRegister = "tp";
// Holds a command's descriptor. Expressions leave it alone.
inline constexpr Register kDescriptorRegister = "a0";
// The memory of variables without a register.
inline constexpr std::string_view kSlotsSymbol = "variables";

// Writes the instructions that compute expressions. Where a function takes `busy`, that many
// temporary registers hold earlier results, and its own result takes at most the next.
class ExprCode {
 public:
  ExprCode(Code& code, const Homes& homes) : code_(code), homes_(homes) {}

  Register Value(const Expr& expr, int busy = 0);
  // A constant that the assembler knows, of 12 bits.
  Register SmallSymbol(std::string_view symbol, int busy);
  // `is_label` unless the assembler knows the symbol's value at once.
  Register Address(const std::string& symbol, bool is_label, const Expr& offset);

  void Assign(Variable variable, const Expr& value);
  void Load(Variable variable, std::string_view mnemonic, Register address);
  // Goes to the label if the condition's truth is `when`.
  void Branch(const Expr& condition, bool when, Code::Label label);

 private:
  // Only its last instruction writes `target`, which the expression may therefore read.
  void Compute(const Expr& expr, Register target, int busy);
  void Fetch(Variable variable, Register target);
  bool ComputeWithConstant(const Expr::Binary& binary, Register target, int busy);
  std::pair<Register, Register> Operands(const Expr::Binary& binary, int busy);
  Register TargetFor(Variable variable) const;
  void Keep(Variable variable, Register value);

  Code& code_;
  const Homes& homes_;
};

// "name", "name+8" or "name-8".
std::string SymbolPlus(std::string_view symbol, int64_t offset);

}  // namespace tpuvp::compiler
