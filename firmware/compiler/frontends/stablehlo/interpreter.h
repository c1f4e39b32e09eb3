#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/stablehlo/mesh.h"
#include "firmware/compiler/frontends/stablehlo/syntax.h"

namespace tpuvp::compiler::stablehlo {

// What a value of the text stands for: a tensor, a tuple's tensors, or this chip's shard of one.
struct Binding {
  Tensors tensors;
  Sharding sharding;
};
using Bindings = std::vector<Binding>;

struct NamedTensor {
  std::string name;
  Tensor tensor;
  Sharding sharding;
};

// Walks a module's operations, into calls and regions, and has each one's rule add its nodes.
class Interpreter {
 public:
  Interpreter(const Module& module, const std::string& file, GraphBuilder& builder, Mesh& mesh,
              const std::vector<std::string>& dump_patterns);

  // @main, or else the only public function.
  const Op& EntryFunction() const;
  const Op& Function(std::string_view name) const;
  // Makes the operation the builder's origin, and returns that origin's name.
  std::string Enter(const Op& op);
  Bindings Run(const Block& block, Bindings arguments);

  bool saw_manual_computation() const { return saw_manual_computation_; }
  // Throws if a pattern has matched nothing.
  const std::vector<NamedTensor>& Dumps() const;

 private:
  std::string SourceOf(const Op& op, std::string located) const;
  // Throws once inlining has made too much work of a short text.
  void Charge(const Op& op);
  Bindings OperandsOf(const Op& op) const;
  Bindings Evaluate(const Op& op, const std::string& name);
  Bindings Inline(const Op& op, const std::string& name);
  Bindings RunOnEachChip(const Op& op);
  Bindings ApplyRule(const Op& op);
  Bindings CallPallasKernel(const Op& op, const std::string& name);
  // Notes an f64 constant, or a view of one, for the conversions that follow.
  void DeferF64(const Op& op);
  Tensor Narrowed(ValueId f64_value, ElementType element, int depth = 0);
  Tensors RunRegion(const Block& block, const Tensors& arguments);
  Tensors Unsharded(const Bindings& bindings) const;
  std::vector<TensorType> WholeTypes(const Bindings& bindings) const;
  void NoteDumps(const Op& op, const std::string& name, const Bindings& results);

  const Module& module_;
  const std::string& file_;
  GraphBuilder& builder_;
  Mesh& mesh_;
  std::map<std::string_view, const Op*> functions_;
  // By ValueId. No function can be running twice.
  Bindings values_;
  std::map<ValueId, const Op*> f64_definitions_;
  std::vector<const Op*> callees_;
  // Of the call that is running, with a slash after its name; empty in main.
  Location caller_;
  int depth_ = 0;
  int region_depth_ = 0;
  int64_t steps_ = 0;
  // Where their texts start.
  std::set<const char*> read_constants_;
  size_t reread_bytes_ = 0;
  bool on_each_chip_ = false;
  bool saw_manual_computation_ = false;
  // For each pattern, whether it has matched.
  std::map<std::string, bool> dump_patterns_;
  std::map<std::string, int> dumps_by_name_;
  std::vector<NamedTensor> dumps_;
};

}  // namespace tpuvp::compiler::stablehlo
