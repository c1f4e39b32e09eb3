#include "firmware/compiler/frontends/tensor/host_tensors.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/packing.h"
#include "models/arch/numerics/nibbles.h"

namespace tpuvp::compiler {
namespace {

void AddToManifest(GraphBuilder& builder, TensorDeclaration declaration) {
  if (IsComplex(declaration.type)) {
    declaration.form.is_complex = true;
    declaration.type = ElementType::kF32;
    declaration.shape.push_back(2);
    if (!declaration.sharding.empty()) declaration.sharding.emplace_back();
  }
  builder.manifest().tensors.push_back(std::move(declaration));
}

// One pass writes both halves of each element, so that no copy moves single words.
Tensor Interleaved(const Tensor& x) {
  const Shape shape = Concatenated(x.shape(), {2});
  const auto spread = [&](const Tensor& half) {
    return Broadcast(half, shape, Range(0, x.rank()));
  };
  return Select(Iota(x.builder(), shape, x.rank()) == 0, spread(x.low()), spread(x.high()));
}

}  // namespace

Tensor DeclareArgument(GraphBuilder& builder, TensorDeclaration declaration, const Shape& shard,
                       Donation donation) {
  const TensorType type{declaration.type, shard};
  if (IsPackable(type)) declaration.form.packed_dimension = DimensionToPack(shard);
  const std::optional<int> packed = declaration.form.packed_dimension;
  AddToManifest(builder, std::move(declaration));
  const auto parameter = [&](ElementType element, const Shape& shape) {
    return Tensor(builder, builder.Parameter({element, shape}, donation == Donation::kDonated));
  };
  if (packed) {
    return Unpack({parameter(ElementType::kU8, PackedShape(shard, *packed)).value(), *packed}, type,
                  builder);
  }
  if (!IsWide(type.element)) return parameter(type.element, shard);
  const Tensor halves = parameter(HalfOf(type.element), Concatenated(shard, {2}));
  const Tensor low = Pick(halves, shard.size(), {0});
  return {type.element, low, Pick(halves, shard.size(), {1})};
}

Value DeclareResult(TensorDeclaration declaration, const Tensor& shard) {
  Value stored = shard.wide() ? Interleaved(shard).value() : shard.value();
  if (IsPackable(shard.type())) {
    const PackedForm form = Pack(shard);
    declaration.form.packed_dimension = form.dimension;
    stored = form.bytes;
  }
  AddToManifest(shard.builder(), std::move(declaration));
  return stored;
}

}  // namespace tpuvp::compiler
