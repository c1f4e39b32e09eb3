#pragma once

#include <set>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"
#include "firmware/compiler/ir/tile/expr.h"

namespace tpuvp::compiler {

// Whether the scalar core can stand in for a vector instruction, and the expression that does.
// A register holds a lane's 32 bits, sign-extended.
bool HasScalarForm(const VectorOpInfo& instruction);
Expr ScalarForm(const VectorOpInfo& instruction, const std::vector<Expr>& operands);

// Which values live in scalar registers: integers that come from constants, loop counters and the
// partition id, and whatever else an address or a branch needs.
class ScalarValues {
 public:
  // The `given` parameters come in registers.
  explicit ScalarValues(const Region& body, std::set<Value> given = {});

  bool InRegister(Value value) const { return registers_.count(value) != 0; }
  // It reaches its register from tensor memory, instead of being computed there.
  bool IsLoaded(Value value) const { return loaded_.count(value) != 0; }
  bool IsComputed(Value value) const { return InRegister(value) && !IsLoaded(value); }

 private:
  void FindComputable(const Region& region);
  void FindCounters(const Node& loop);
  void Set(Value value, bool in_register);
  void FindNeeded(const Region& region);
  void Need(Value value);

  std::set<Value> registers_;
  std::set<Value> loaded_;
  // Carries found to hold tensor data. Remembered, so that nested loops settle in linear time.
  std::set<Value> tensor_carries_;
};

}  // namespace tpuvp::compiler
