#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "firmware/compiler/frontends/stablehlo/syntax.h"
#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler::stablehlo {

// An operation as its rule sees it. Tuples are flattened into their tensors.
//
// Where an attribute has one name in the pretty form and another in the generic one, `names` has
// both: "dims|permutation". The name "0" is the first attribute without a name, and so on.
class Call {
 public:
  Call(const Op& op, const Module& module, GraphBuilder& builder, Tensors operands = {},
       std::vector<TensorFunction> regions = {});

  const Op& op() const { return op_; }
  const Module& module() const { return module_; }
  GraphBuilder& builder() const { return builder_; }
  const Tensors& operands() const { return operands_; }
  const Tensor& operator[](size_t index) const { return operands_[index]; }
  Tensors Operands(size_t first, size_t end) const;
  // Converted to the element types of the results, which a region may have wider.
  Tensors PromotedOperands(size_t first, size_t end) const;
  const std::vector<TensorFunction>& regions() const { return regions_; }
  // The declared type of a result.
  const TensorType& result(size_t index = 0) const;

  const Attribute* Find(std::string_view names) const;
  const Attribute& Get(std::string_view names) const;
  int64_t Integer(std::string_view names) const;
  int64_t Integer(std::string_view names, int64_t fallback) const;
  std::vector<int64_t> Integers(std::string_view names) const;
  // `count` of them, or that many times `fallback` if the attribute is absent.
  std::vector<int64_t> Integers(std::string_view names, size_t count, int64_t fallback) const;
  // Empty if the attribute is absent.
  Dimensions Dims(std::string_view names) const;
  Dimensions DimsIn(const Attribute& attribute) const;

  // Runs another operation's rule on these operands, with this one's attributes.
  Tensors Forward(std::string_view name, Tensors operands) const;

  void Require(bool condition, const char* cause) const;
  // An attribute that the rule never asked for might have changed the result.
  void RequireAllAttributesRead() const;

 private:
  const Op& op_;
  const Module& module_;
  GraphBuilder& builder_;
  Tensors operands_;
  std::vector<TensorFunction> regions_;
  std::vector<TensorType> results_;
  mutable std::vector<bool> read_;
};

inline constexpr std::string_view kConstantValue = "0|values|value";

// Of a convolution or a pooling, for `count` dimensions.
std::vector<Window> WindowsOf(const Call& call, size_t count);

// A number of operands or regions.
struct Count {
  constexpr Count(size_t exactly) : least(exactly), most(exactly) {}
  constexpr Count(size_t least, size_t most) : least(least), most(most) {}
  size_t least;
  size_t most;
};
constexpr Count AtLeast(size_t least) { return {least, SIZE_MAX}; }

// How one operation becomes nodes. The reader checks the counts before, and the result types after.
struct Rule {
  // Without its dialect: stablehlo, chlo or mhlo.
  std::string_view name;
  Count operands;
  std::function<Tensors(const Call&)> build;
  Count regions = 0;
};

std::vector<Rule> ElementwiseRules();
// They replace the rules of the same names for complex operands.
std::vector<Rule> ComplexFunctionRules();
std::vector<Rule> BroadcastingRules();
std::vector<Rule> LayoutRules();
std::vector<Rule> MatmulRules();
std::vector<Rule> ReductionRules();
std::vector<Rule> ControlRules();
std::vector<Rule> CollectiveRules();

// Empty for an operation of a dialect that has no rules.
std::string_view RuleNameOf(std::string_view operation);

// Checks a call against the rule of that name, and runs it.
Tensors Apply(std::string_view name, const Call& call);

}  // namespace tpuvp::compiler::stablehlo
