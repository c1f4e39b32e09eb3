#include "firmware/compiler/frontends/transformer/network/shard.h"

#include <set>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/collectives.h"
#include "firmware/compiler/frontends/tensor/conversion.h"

namespace tpuvp::compiler::transformer {
namespace {

TensorFunction ByInstruction(const char* mnemonic) {
  return
      [mnemonic](const Tensors& pair) { return Tensors{Lane(mnemonic, pair[0].element(), pair)}; };
}

}  // namespace

Shape PartShape(Shape whole, const Cuts& cuts) {
  for (const Cut& cut : cuts) whole[cut.dimension] /= cut.axis.size;
  return whole;
}

// The mesh has an axis between each two strides at which something is cut.
Shard::Shard(const Description& model, const Workload& workload, const Limits& limits)
    : model_(model), workload_(workload), builder_(model.file, limits) {
  std::set<int64_t, std::greater<>> strides;
  for (const Axis axis : {plan().data_axis(), plan().users_axis(/*of_experts=*/true),
                          plan().stage_axis(), plan().expert_axis(), plan().tensor_axis()}) {
    strides.insert(axis.stride);
  }
  for (const LayerKind& kind : model.kinds) strides.insert(plan().kv_axis(kind.kv_heads).stride);
  int64_t span = limits.chips;
  for (const int64_t stride : strides) {
    if (stride == span) continue;
    builder_.manifest().mesh.push_back(span / stride);
    strides_.push_back(span = stride);
  }
  Enter("arguments", "parameter");
}

void Shard::Enter(const std::string& name, const std::string& kind) {
  label_ = {name, kind};
  const std::string path = pass_ + scope_ + name;
  const auto [entry, is_new] = origins_.try_emplace(Label(path, kind), origins_.size());
  if (is_new) builder_.StartOrigin({path, kind, model_.file, 1});
  builder_.ResumeOrigin(entry->second);
}

Traced Shard::Trace(const Tensor& value, std::vector<Traced> operands, const Pullback& pullback) {
  return Traced(value, std::move(operands), [this, pullback, label = label_](const Tensor& given) {
    Enter(label.first, label.second);
    return pullback(given);
  });
}

void Shard::Declare(TensorRole role, const std::string& name, const TensorType& whole,
                    const Cuts& cuts) {
  if (!IsCountable(whole.shape)) builder_.Fail("'" + name + "' has too many elements");
  TensorDeclaration declaration{role, name, whole.element, whole.shape};
  for (const auto& [dimension, axis] : cuts) {
    for (size_t i = 0; i < strides_.size(); ++i) {
      if (strides_[i] < axis.stride || strides_[i] >= axis.stride * axis.size) continue;
      declaration.sharding.resize(whole.shape.size());
      declaration.sharding[dimension].push_back(i);
    }
  }
  builder_.manifest().tensors.push_back(std::move(declaration));
}

Tensor Shard::Argument(const std::string& name, const TensorType& whole, const Cuts& cuts) {
  Declare(TensorRole::kArgument, name, whole, cuts);
  return {builder_, builder_.Parameter({whole.element, PartShape(whole.shape, cuts)})};
}

Tensor Shard::State(const std::string& name, const TensorType& whole, const Cuts& cuts) {
  Declare(TensorRole::kArgument, name, whole, cuts);
  return {builder_,
          builder_.Parameter({whole.element, PartShape(whole.shape, cuts)}, /*donated=*/true)};
}

Tensor Shard::Tokens(const std::string& name, const Shape& shape) {
  const Tensor tokens = Argument(name, {ElementType::kI32, shape}, {{0, plan().batch_axis()}});
  builder_.manifest().tensors.back().index_limit = model_.vocabulary;
  return tokens;
}

void Shard::Result(const std::string& name, const Tensor& part, const Cuts& cuts) {
  TensorType whole = part.type();
  for (const Cut& cut : cuts) whole.shape[cut.dimension] *= cut.axis.size;
  Declare(TensorRole::kResult, name, whole, cuts);
  results_.push_back(part.value());
}

Tensor Shard::NewStack(const TensorType& type) {
  return model_.HasLikeStages() ? Undefined(builder_, type) : Full(builder_, type, 0);
}

Tensor Shard::PlaceOn(Axis axis) {
  constexpr ElementType kI32 = ElementType::kI32;
  if (axis.size == 1) return Full(builder_, {kI32, {}}, 0);
  Tensor place = Convert({builder_, builder_.PartitionId()}, kI32);
  if (axis.stride > 1) place = Lane("v.divu", kI32, {place, FullLike(place, axis.stride)});
  if (axis.stride * axis.size == builder_.limits().chips) return place;
  return Lane("v.remu", kI32, {place, FullLike(place, axis.size)});
}

Groups Shard::GroupsOf(Axis axis) const {
  Groups groups;
  for (int first = 0; first < builder_.limits().chips; ++first) {
    if (first / axis.stride % axis.size != 0) continue;
    std::vector<int>& group = groups.emplace_back();
    for (int64_t place = 0; place < axis.size; ++place)
      group.push_back(first + place * axis.stride);
  }
  return groups;
}

Tensor Shard::Exchange(const char* kind, const std::function<Tensor()>& collective) {
  const Label outer = label_;
  Enter(outer.first, kind);
  const Tensor result = collective();
  Enter(outer.first, outer.second);
  return result;
}

Tensor Shard::AllReduce(const char* mnemonic, const Tensor& x, Axis axis) {
  return Exchange("all_reduce",
                  [&] { return compiler::AllReduce(x, GroupsOf(axis), ByInstruction(mnemonic)); });
}

Tensor Shard::AllGather(const Tensor& part, const Cut& cut) {
  return Exchange("all_gather",
                  [&] { return compiler::AllGather(part, cut.dimension, GroupsOf(cut.axis)); });
}

Tensor Shard::SumAndScatter(const Tensor& whole, const Cut& cut) {
  return Exchange("reduce_scatter", [&] {
    return ReduceScatter(whole, cut.dimension, GroupsOf(cut.axis), ByInstruction("v.fadd"));
  });
}

Tensor Shard::SwapParts(const Tensor& parts, Axis axis) {
  return Exchange("all_to_all", [&] { return AllToAll(parts, 0, 0, GroupsOf(axis)); });
}

Tensor Shard::SendToStage(const Tensor& x, int step) {
  Groups pairs;
  for (const std::vector<int>& stages : GroupsOf(plan().stage_axis())) {
    for (size_t from = 0; from < stages.size(); ++from) {
      if (from + step < stages.size()) pairs.push_back({stages[from], stages[from + step]});
    }
  }
  return Exchange("collective_permute", [&] { return CollectivePermute(x, pairs); });
}

}  // namespace tpuvp::compiler::transformer
