#include "firmware/compiler/frontends/transformer/shard.h"

#include <algorithm>
#include <set>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/collectives.h"

namespace tpuvp::compiler::transformer {

// The mesh has an axis for each step from one number of parts to the next.
Shard::Shard(const Description& model, ElementType element, const Limits& limits)
    : file_(model.file), element_(element), builder_(model.file, limits) {
  std::set<int64_t> counts = {chips()};
  for (const LayerKind& kind : model.kinds) counts.insert(std::min(kind.kv_heads, chips()));
  int64_t before = 1;
  for (const int64_t count : counts) {
    if (count > 1) builder_.manifest().mesh.push_back(count / before);
    before = count;
  }
  Enter("arguments", "parameter");
}

void Shard::Enter(const std::string& name, const std::string& kind) {
  label_ = {name, kind};
  const auto [entry, is_new] = origins_.try_emplace(Label(scope_ + name, kind), origins_.size());
  if (is_new) builder_.StartOrigin({scope_ + name, kind, file_, 1});
  builder_.ResumeOrigin(entry->second);
}

Traced Shard::Trace(const Tensor& value, std::vector<Traced> operands, const Pullback& pullback) {
  return Traced(value, std::move(operands), [this, pullback, label = label_](const Tensor& given) {
    Enter(label.first, label.second);
    return pullback(given);
  });
}

void Shard::Declare(TensorRole role, const std::string& name, const TensorType& whole,
                    Split split) {
  Manifest& manifest = builder_.manifest();
  TensorDeclaration declaration{role, name, whole.element, whole.shape};
  for (int axis = 0, parts = 1; parts < split.parts; parts *= manifest.mesh[axis++]) {
    declaration.sharding.resize(whole.shape.size());
    declaration.sharding[split.dimension].push_back(axis);
  }
  manifest.tensors.push_back(std::move(declaration));
}

Tensor Shard::Argument(const std::string& name, TensorType whole, Split split, bool donated) {
  if (!IsCountable(whole.shape)) builder_.Fail("'" + name + "' has too many elements");
  Declare(TensorRole::kArgument, name, whole, split);
  if (split.parts > 1) whole.shape[split.dimension] /= split.parts;
  return {builder_, builder_.Parameter(whole, donated)};
}

Tensor Shard::Indices(const std::string& name, const Shape& shape, int64_t limit) {
  const Tensor indices = Argument(name, {ElementType::kI32, shape});
  builder_.manifest().tensors.back().index_limit = limit;
  return indices;
}

void Shard::Result(const std::string& name, const Tensor& part, Split split) {
  TensorType whole = part.type();
  if (split.parts > 1) whole.shape[split.dimension] *= split.parts;
  Declare(TensorRole::kResult, name, whole, split);
  results_.push_back(part.value());
}

Tensor Shard::OverChips(const char* mnemonic, const Tensor& x, int64_t parts) {
  const int group_size = chips() / parts;
  Groups groups;
  for (int first = 0; first < chips(); first += group_size) {
    groups.push_back(Range(first, first + group_size));
  }
  const Label outer = label_;
  Enter(outer.first, "all_reduce");
  const Tensor combined = AllReduce(
      x, groups, [&](const Tensors& pair) { return Tensors{Lane(mnemonic, x.element(), pair)}; });
  Enter(outer.first, outer.second);
  return combined;
}

}  // namespace tpuvp::compiler::transformer
