#pragma once

#include <string>
#include <variant>
#include <vector>

#include "firmware/compiler/frontends/mosaic/memory_operations.h"
#include "firmware/compiler/frontends/mosaic/random_state.h"
#include "firmware/compiler/frontends/mosaic/sync_operations.h"

namespace tpuvp::compiler::mosaic {

// The path of a name in a scope.
std::string Within(const std::string& scope, const std::string& name);

// Compiles a kernel's functions: its body and its index maps. Branches and loops are the scalar
// core's.
class Interpreter {
 public:
  // The names of its operations' regions start with `name`.
  Interpreter(KernelWriter& writer, const Survey& survey, std::string name);

  // What tpu.iteration_bound gives.
  void SetGrid(std::vector<Expr> bounds) { grid_ = std::move(bounds); }
  // Its arguments are the indices and then the refs. Gives the scalars that it returns.
  std::vector<Expr> Call(const Op& function, const std::vector<Expr>& indices,
                         const std::vector<Ref>& refs);
  // VMEM starts as zeros, which would give the right sum in an accumulator that nothing clears. So
  // if the body is sure to read this argument before it writes it, its buffer is filled with NaN.
  void SpoilIfReadEarly(ValueId argument, const Ref& ref);

 private:
  // Where a value passes into or out of a region: a variable for an integer, or else VMEM.
  using Slot = std::variant<Variable, Ref>;
  using Slots = std::vector<Slot>;

  void Enter(const Op& op);
  // All but the last operation, which it gives.
  const Op& RunBlock(const stablehlo::Block& block, std::string_view terminator);
  void Run(const Op& op);
  bool RunSpecial(const Op& op);
  void RunIf(const Op& op);
  void RunFor(const Op& op);
  void RunWhile(const Op& op);
  void RunScoped(const Op& op);
  void RequireCounts(const Op& op, size_t least_operands, size_t regions) const;

  Slots NewSlots(const std::vector<ValueId>& like);
  // It ends the computation.
  void Fill(const Slots& slots, const std::vector<ValueId>& values);
  void Bind(const std::vector<ValueId>& values, const Slots& slots);

  KernelWriter& writer_;
  const Survey& survey_;
  ValueTable values_;
  MemoryOperations memory_;
  SyncOperations sync_;
  RandomState random_;
  std::vector<Expr> grid_;
  // The paths of the kernel and of the open named scopes.
  std::vector<std::string> scopes_;
};

}  // namespace tpuvp::compiler::mosaic
