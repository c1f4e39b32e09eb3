#include "firmware/compiler/frontends/mosaic/packed_refs.h"

#include <algorithm>

#include "firmware/compiler/frontends/mosaic/attributes.h"
#include "firmware/compiler/frontends/mosaic/survey.h"

namespace tpuvp::compiler::mosaic {
namespace {

bool HasNibbles(const TensorType& type) { return WidthInBits(type.element) == 4; }

bool IsRefOfNibbles(const Type& type) {
  return type.kind == Type::Kind::kMemref && HasNibbles(*type.tensor);
}

// A last dimension of 1 could be squeezed out, and the rows would then be another dimension.
bool FillsBytes(const TensorType& type) {
  const size_t rank = type.shape.size();
  return !HasNibbles(type) ||
         (rank >= 2 && type.shape[rank - 2] % 2 == 0 && type.shape.back() != 1);
}

// For an operation that has a ref of 4-bit elements.
bool TakesWholeRows(const Op& op) {
  constexpr std::string_view kNames[] = {
      "memref.alloca", "tpu.memref_slice", "tpu.memref_squeeze", "tpu.enqueue_dma",
      "tpu.wait_dma2", "vector.load",      "vector.store"};
  if (op.name == "tpu.memref_bitcast")
    return std::none_of(op.result_types.begin(), op.result_types.end(), IsRefOfNibbles);
  if (op.name == "tpu.vector_store") {
    const std::optional<Segments> segments = SegmentsOf(op, 4);
    const bool has_mask = !segments || !segments->back().empty();
    return !has_mask;
  }
  return std::count(std::begin(kNames), std::end(kNames), op.name) != 0;
}

bool HasElementWindow(const Op& op) {
  const Attribute* windows = FindKey(op.attributes, "window_params");
  return windows != nullptr &&
         std::any_of(windows->items.begin(), windows->items.end(), [](const Attribute& window) {
           return FindKey(window.items, "window_kind") != nullptr;
         });
}

class RefPacker {
 public:
  explicit RefPacker(const Op& kernel) : survey_(kernel) {}

  bool has_packed_all() const { return has_packed_ && !splits_bytes_; }

  void Pack(Op& op) {
    std::vector<Type> types = op.result_types;
    for (const ValueId operand : op.operands) {
      if (const Type* type = survey_.TypeOf(operand)) types.push_back(*type);
    }
    if (std::any_of(types.begin(), types.end(), IsRefOfNibbles)) {
      splits_bytes_ |= !TakesWholeRows(op);
      for (const Type& type : types) splits_bytes_ |= !FillsBytes(*type.tensor);
    }
    splits_bytes_ |= HasElementWindow(op);
    for (Type& type : op.result_types) Pack(type);
    for (stablehlo::Block& block : op.regions) {
      for (stablehlo::Argument& argument : block.arguments) Pack(argument.type);
      for (Op& inner : block.ops) Pack(inner);
    }
  }

 private:
  void Pack(Type& type) {
    if (!IsRefOfNibbles(type)) return;
    has_packed_ = true;
    splits_bytes_ |= !FillsBytes(*type.tensor);
    const Type declared = type;
    type.elements = {declared};
    type.tensor = PackedType(*declared.tensor);
  }

  // Of the kernel as it was.
  Survey survey_;
  bool has_packed_ = false;
  bool splits_bytes_ = false;
};

}  // namespace

TensorType PackedType(const TensorType& type) {
  if (!HasNibbles(type) || !FillsBytes(type)) return type;
  TensorType packed{ElementType::kU8, type.shape};
  packed.shape[packed.shape.size() - 2] /= 2;
  return packed;
}

std::optional<Op> WithPackedRefs(const Op& kernel, const std::vector<TensorType>& tensors) {
  if (!std::all_of(tensors.begin(), tensors.end(), FillsBytes)) return std::nullopt;
  Op packed = kernel;
  RefPacker packer(kernel);
  packer.Pack(packed);
  if (!packer.has_packed_all()) return std::nullopt;
  return packed;
}

}  // namespace tpuvp::compiler::mosaic
