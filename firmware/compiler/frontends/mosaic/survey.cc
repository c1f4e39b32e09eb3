#include "firmware/compiler/frontends/mosaic/survey.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>

#include "firmware/compiler/frontends/stablehlo/literals.h"

namespace tpuvp::compiler::mosaic {

std::optional<std::vector<std::vector<ValueId>>> SegmentsOf(const Op& op, size_t count) {
  const stablehlo::Attribute* sizes = FindKey(op.attributes, "operandSegmentSizes");
  if (sizes == nullptr || sizes->items.size() != count) return std::nullopt;
  std::vector<std::vector<ValueId>> segments;
  auto next = op.operands.begin();
  for (const stablehlo::Attribute& item : sizes->items) {
    const std::string_view word = LastWord(item);
    int size = -1;
    std::from_chars(word.data(), word.data() + word.size(), size);
    if (size < 0 || size > op.operands.end() - next) return std::nullopt;
    segments.emplace_back(next, next + size);
    next += size;
  }
  return segments;
}

Survey::Survey(const Op& kernel) { Walk(kernel); }

void Survey::Walk(const Op& op) {
  const int position = positions_.size();
  positions_[&op] = position;
  for (const ValueId operand : op.operands) last_uses_[operand] = position;
  for (size_t i = 0; i < op.result_types.size(); ++i)
    types_[op.first_result + i] = &op.result_types[i];
  if (boost::starts_with(op.name, "tpu.memref_") && !op.operands.empty() &&
      !op.result_types.empty()) {
    roots_[op.first_result] = RootOf(op.operands[0]);
  }
  if (boost::ends_with(op.name, "store") && op.operands.size() > 1)
    written_.insert(RootOf(op.operands[1]));
  if (op.name == "tpu.enqueue_dma") NoteCopy(op);
  for (const stablehlo::Block& block : op.regions) {
    for (const stablehlo::Argument& argument : block.arguments)
      types_[argument.id] = &argument.type;
    for (const Op& inner : block.ops) Walk(inner);
  }
}

void Survey::NoteCopy(const Op& op) {
  const auto segments = SegmentsOf(op, kDmaSegments);
  if (!segments || (*segments)[kTarget].empty()) return;
  const ValueId target = (*segments)[kTarget][0];
  written_.insert(RootOf(target));
  if (TypeOf(target) == nullptr) return;
  const TensorType& type = *TypeOf(target)->tensor;
  const bool varies = std::count(type.shape.begin(), type.shape.end(), Type::kDynamicSize) != 0;
  for (const DmaSegment segment : {kSourceSemaphore, kTargetSemaphore}) {
    for (const ValueId semaphore : (*segments)[segment]) {
      Copies& copies = copies_[RootOf(semaphore)];
      copies.bytes.insert(varies ? Type::kDynamicSize : type.bytes());
      copies.are_local &= (*segments)[kSourceSemaphore].empty();
    }
  }
}

int Survey::LastUseOf(ValueId value) const {
  const auto found = last_uses_.find(value);
  return found == last_uses_.end() ? -1 : found->second;
}

const Type* Survey::TypeOf(ValueId value) const {
  const auto found = types_.find(value);
  return found == types_.end() ? nullptr : found->second;
}

Survey::Copies Survey::CopiesThatSignal(ValueId semaphore) const {
  const auto found = copies_.find(RootOf(semaphore));
  return found == copies_.end() ? Copies{} : found->second;
}

ValueId Survey::RootOf(ValueId ref) const {
  const auto found = roots_.find(ref);
  return found == roots_.end() ? ref : found->second;
}

}  // namespace tpuvp::compiler::mosaic
