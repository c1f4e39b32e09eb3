#include "firmware/compiler/frontends/mosaic/survey.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <numeric>

#include "firmware/compiler/frontends/stablehlo/literals.h"

namespace tpuvp::compiler::mosaic {

std::optional<Segments> SegmentsOf(const Op& op, size_t count) {
  const stablehlo::Attribute* sizes = FindKey(op.attributes, "operandSegmentSizes");
  if (sizes == nullptr || sizes->items.size() != count) return std::nullopt;
  Segments segments;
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

Survey::Survey(const Op& kernel) { Walk(kernel, /*is_conditional=*/false); }

void Survey::Walk(const Op& op, bool is_conditional) {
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
  if (boost::ends_with(op.name, "load") && !op.operands.empty() && !is_conditional &&
      !IsWritten(op.operands[0])) {
    early_loads_.emplace(RootOf(op.operands[0]), &op);
  }
  if (op.name == "tpu.enqueue_dma") NoteCopy(op);
  if (op.name == "tpu.wait_dma2" && op.operands.size() > 2)
    NoteSize(op.operands[2], semaphores_[RootOf(op.operands[0])].waits);
  for (const stablehlo::Block& block : op.regions) {
    for (const stablehlo::Argument& argument : block.arguments)
      types_[argument.id] = &argument.type;
    for (const Op& inner : block.ops)
      Walk(inner, is_conditional || op.name == "scf.if" || op.name == "scf.while");
  }
}

void Survey::NoteCopy(const Op& op) {
  const auto segments = SegmentsOf(op, kDmaSegments);
  if (!segments || (*segments)[kTarget].empty()) return;
  const ValueId target = (*segments)[kTarget][0];
  written_.insert(RootOf(target));
  copy_targets_.insert(RootOf(target));
  for (const DmaSegment segment : {kSourceSemaphore, kTargetSemaphore}) {
    for (const ValueId semaphore : (*segments)[segment]) {
      SemaphoreUses& uses = semaphores_[RootOf(semaphore)];
      NoteSize(target, uses.copies);
      uses.is_remote |= !(*segments)[kSourceSemaphore].empty();
    }
  }
}

void Survey::NoteSize(ValueId data, Sizes& sizes) const {
  if (TypeOf(data) == nullptr) return;
  TensorType least = *TypeOf(data)->tensor;
  std::replace(least.shape.begin(), least.shape.end(), Type::kDynamicSize, int64_t{1});
  if (least.shape == TypeOf(data)->tensor->shape) {
    sizes.fixed.insert(least.bytes());
  } else {
    sizes.varying = std::gcd(sizes.varying, least.bytes());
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

const Op* Survey::EarlyLoadOf(ValueId ref) const {
  if (copy_targets_.count(RootOf(ref)) != 0) return nullptr;
  for (auto [load, end] = early_loads_.equal_range(RootOf(ref)); load != end; ++load) {
    if (LastUseOf(load->second->first_result) >= 0) return load->second;
  }
  return nullptr;
}

// Where it can, a copy is one unit. It then needs no early signal, which would let a sender that
// runs ahead satisfy the wait for its previous copy.
std::optional<int64_t> Survey::UnitBytesOf(ValueId semaphore) const {
  const auto found = semaphores_.find(RootOf(semaphore));
  if (found == semaphores_.end()) return 1;
  const auto& [copies, waits, is_remote] = found->second;
  if (is_remote && copies.varying == 0 && waits.varying == 0 && copies.fixed == waits.fixed)
    return std::nullopt;
  int64_t unit = copies.varying == 0 ? 0 : std::gcd(copies.varying, waits.varying);
  for (const Sizes* sizes : {&copies, &waits}) {
    for (const int64_t bytes : sizes->fixed) unit = std::gcd(unit, bytes);
  }
  return std::max<int64_t>(unit, 1);
}

ValueId Survey::RootOf(ValueId ref) const {
  const auto found = roots_.find(ref);
  return found == roots_.end() ? ref : found->second;
}

}  // namespace tpuvp::compiler::mosaic
