#include "firmware/compiler/passes/groups/element.h"

#include "firmware/compiler/ir/graph/builder.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::groups {

Element Element::Anywhere(Value value, const std::vector<int64_t>* axis_extents) {
  Index index(value.shape().size());
  for (size_t axis = 0; axis < index.size(); ++axis) {
    if (value.shape()[axis] > 1) index[axis] = Affine::OfAxis(axis);
  }
  return {value, std::move(index), axis_extents};
}

Element Element::Source() const {
  const Node& node = *value.node;
  if (const auto* view = node.As<op::View>()) {
    return Element{node.operands[0], Follow(node, view->coordinates, index), axis_extents}.Source();
  }
  if (node.As<op::Reshape>()) {
    const Reindexed inner = Reindex(index, value.shape(), node.operands[0].shape(), *axis_extents);
    return inner.index ? Element{node.operands[0], *inner.index, axis_extents}.Source() : *this;
  }
  return Is("v.move") || Is("v.round.bf16") || Is("v.round.f16") ? Operand(0).Source() : *this;
}

bool Element::Is(std::string_view mnemonic) const {
  const auto* lane = value.node->As<op::Lane>();
  return lane != nullptr && lane->instruction->mnemonic == mnemonic;
}

std::optional<float> Element::Constant() const {
  const std::optional<uint32_t> bits = SplatBits(Source().value);
  return bits ? std::optional(BitCast<float>(*bits)) : std::nullopt;
}

}  // namespace tpuvp::compiler::groups
