#include "firmware/compiler/frontends/tensor/combining.h"

#include <algorithm>
#include <map>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/ir/graph/folding.h"

namespace tpuvp::compiler {
namespace {

bool IsOneOf(const VectorOpInfo* instruction, std::initializer_list<std::string_view> mnemonics) {
  return instruction != nullptr &&
         std::find(mnemonics.begin(), mnemonics.end(), instruction->mnemonic) != mnemonics.end();
}

// Gives equal numbers to values that differ only in the order of commuting operands.
class Expressions {
 public:
  int NumberOf(Value value) {
    if (const auto known = numbers_.find(value); known != numbers_.end()) return known->second;
    std::vector<int> key = {-1, value.node->id, value.index};
    const auto* lane = value.node->As<op::Lane>();
    if (lane != nullptr && ++lanes_ <= kMaxLanes) {
      key = {lane->instruction->code};
      for (const Value operand : value.node->operands) key.push_back(NumberOf(operand));
      if (IsReorderable(lane->instruction)) std::sort(key.begin() + 1, key.end());
    }
    return numbers_[value] = keys_.emplace(key, keys_.size()).first->second;
  }

 private:
  static constexpr int kMaxLanes = 1000;

  std::map<Value, int> numbers_;
  std::map<std::vector<int>, int> keys_;
  int lanes_ = 0;
};

}  // namespace

bool IsIdempotent(const VectorOpInfo* instruction) {
  return IsOneOf(instruction,
                 {"v.fmin", "v.fmax", "v.min", "v.max", "v.minu", "v.maxu", "v.and", "v.or"});
}
bool IsSum(const VectorOpInfo* instruction) {
  return IsOneOf(instruction, {"v.fadd", "v.add", "v.xor"});
}
bool IsProduct(const VectorOpInfo* instruction) {
  return IsOneOf(instruction, {"v.fmul", "v.mul"});
}

bool IsReorderable(const VectorOpInfo* instruction) {
  return IsIdempotent(instruction) || IsSum(instruction) || IsProduct(instruction);
}

bool HasIdentity(const VectorOpInfo* instruction, const Tensor& start) {
  return (IsSum(instruction) || IsProduct(instruction)) &&
         SplatBits(start.value()) == SplatBits(FullLike(start, IsSum(instruction) ? 0 : 1).value());
}

void RequireStarts(const Tensors& inputs, const Tensors& starts) {
  RequireSameShapes(inputs);
  std::vector<TensorType> scalars;
  for (const Tensor& input : inputs) scalars.push_back({input.element(), {}});
  RequireTypes(inputs[0].builder(), "the initial values are", TypesOf(starts), scalars);
}

Tensors Combine(const TensorFunction& combine, const Tensors& accumulators,
                const Tensors& elements) {
  Tensors results = Map(combine, Concatenated(accumulators, elements));
  RequireTypes(accumulators[0].builder(), "its region gives", TypesOf(results),
               TypesOf(accumulators));
  return results;
}

Tensor Decide(const TensorFunction& predicate, const Tensors& operands) {
  const Tensors results = Map(predicate, Each(operands, Rounded));
  RequireTypes(operands[0].builder(), "its region gives", TypesOf(results),
               {{ElementType::kI1, operands[0].shape()}});
  return results[0];
}

bool IsSeenToCommute(const Tensor& like, const TensorFunction& combine) {
  bool commutes = false;
  const Tensor scalar = Full(like.builder(), {like.element(), {}}, 0);
  const auto compare = [&](const Tensors& pair) {
    const Values forward = PartsOf(Combine(combine, {pair[0]}, {pair[1]}));
    const Values backward = PartsOf(Combine(combine, {pair[1]}, {pair[0]}));
    Expressions expressions;
    commutes = std::equal(forward.begin(), forward.end(), backward.begin(), [&](Value a, Value b) {
      return expressions.NumberOf(a) == expressions.NumberOf(b);
    });
    return Tensors{};
  };
  Map(compare, {scalar, scalar});
  return commutes;
}

const VectorOpInfo* SoleInstruction(const Tensors& starts, const TensorFunction& combine) {
  if (starts.size() > 1 || starts[0].wide()) return nullptr;
  const RegionBody body = OnParts({starts[0], starts[0]}, [&](const Tensors& pair) {
    return Combine(combine, {pair[0]}, {pair[1]});
  });
  return starts[0].builder().SoleInstruction(body, starts[0].element());
}

}  // namespace tpuvp::compiler
