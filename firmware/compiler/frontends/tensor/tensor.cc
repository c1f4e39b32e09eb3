#include "firmware/compiler/frontends/tensor/tensor.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "firmware/compiler/frontends/tensor/packing.h"
#include "firmware/compiler/ir/graph/folding.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "models/arch/numerics/nibbles.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// A shorter constant is not worth the work of unpacking it.
constexpr size_t kLeastPackedConstant = 256;

std::string TypesText(const std::vector<TensorType>& types) {
  std::string text;
  for (const TensorType& type : types) text += (text.empty() ? "" : ", ") + TypeText(type);
  return "(" + text + ")";
}

}  // namespace

void Tensor::Require(bool condition, const char* cause) const {
  if (!condition) builder_->Fail(cause);
}

Tensor Constant(GraphBuilder& builder, const TensorType& type, std::string bytes) {
  if (IsWide(type.element)) {
    std::string halves[2];
    for (size_t at = 0; at < bytes.size(); at += 4) halves[at / 4 % 2].append(bytes, at, 4);
    const Tensor low = Constant(builder, {HalfOf(type.element), type.shape}, std::move(halves[0]));
    return {type.element, low,
            Constant(builder, {HalfOf(type.element), type.shape}, std::move(halves[1]))};
  }
  if (IsPackable(type) && bytes.size() >= kLeastPackedConstant) {
    const int dimension = DimensionToPack(type.shape);
    const NibbleRun all(type.shape, dimension, 0, bytes.size());
    std::string pairs(all.byte_count(), 0);
    all.Pack(reinterpret_cast<const uint8_t*>(bytes.data()),
             reinterpret_cast<uint8_t*>(pairs.data()));
    const Tensor stored =
        Constant(builder, {ElementType::kU8, PackedShape(type.shape, dimension)}, std::move(pairs));
    return Unpack({stored.value(), dimension}, type, builder);
  }
  return {builder, builder.Constant(type, std::move(bytes))};
}

Tensor Full(GraphBuilder& builder, const TensorType& type, double number) {
  if (IsFloat(type.element)) {
    return {builder, builder.Splat(type, BitCast<uint32_t>(static_cast<float>(number)))};
  }
  if (IsComplex(type.element)) {
    const Tensor real = Full(builder, {ElementType::kF32, type.shape}, number);
    return {type.element, real, FullLike(real, 0)};
  }
  const auto integer = static_cast<int64_t>(number);
  return Constant(builder, type,
                  std::string(reinterpret_cast<const char*>(&integer), BytesOf(type.element)));
}

Tensor FullLike(const Tensor& like, double number) {
  return Full(like.builder(), like.type(), number);
}

Tensor Iota(GraphBuilder& builder, const Shape& shape, int dimension) {
  RequireDimensions(builder, {dimension}, shape.size());
  return {builder, builder.Iota(shape, dimension)};
}

Tensor MapParts(const Tensor& tensor, const std::function<Value(Value)>& function) {
  const Tensor low(tensor.builder(), function(tensor.low().value()));
  if (!tensor.wide()) return low;
  return {tensor.element(), low, {tensor.builder(), function(tensor.high().value())}};
}

Tensor Barrier(const Tensor& tensor) {
  if (const std::optional<PackedForm>& form = tensor.packed()) {
    return Unpack({tensor.builder().Barrier(form->bytes), form->dimension}, tensor.type(),
                  tensor.builder());
  }
  return MapParts(tensor, [&](Value part) { return tensor.builder().Barrier(part); });
}

Tensor View(const Tensor& source, const Shape& shape, const Positions& positions) {
  if (std::optional<Tensor> view = ViewOfPacked(source, shape, positions)) return *view;
  return MapParts(source,
                  [&](Value part) { return source.builder().View(part, shape, positions); });
}

Tensor Reshape(const Tensor& source, const Shape& shape) {
  if (!IsCountable(shape) || ElementCount(shape) != ElementCount(source.shape())) {
    source.builder().Fail(
        fmt::format("cannot reshape {} to {}", TypeText(source.type()), ListText(shape)));
  }
  if (std::optional<Tensor> reshaped = ReshapeOfPacked(source, shape)) return *reshaped;
  return MapParts(source, [&](Value part) { return source.builder().Reshape(part, shape); });
}

Tensor Update(const Tensor& base, const Tensor& update, const Positions& positions) {
  base.Require(base.element() == update.element(), "the operands' element types differ");
  if (std::optional<Tensor> updated = UpdateOfPacked(base, update, positions)) return *updated;
  if (base.wide()) {
    const Tensor low = Update(base.low(), update.low(), positions);
    return {base.element(), low, Update(base.high(), update.high(), positions)};
  }
  return {base.builder(), base.builder().Update(base.value(), update.value(), positions)};
}

Tensor Undefined(GraphBuilder& builder, const TensorType& type) {
  if (!IsWide(type.element)) return {builder, builder.Undefined(type)};
  const Tensor low = Undefined(builder, {HalfOf(type.element), type.shape});
  return {type.element, low, Undefined(builder, low.type())};
}

Values PartsOf(const Tensors& tensors) {
  Values parts;
  for (const Tensor& tensor : tensors) {
    parts.push_back(tensor.low().value());
    if (tensor.wide()) parts.push_back(tensor.high().value());
  }
  return parts;
}

Tensors FromParts(const Tensors& like, const Values& parts) {
  Tensors tensors;
  auto next = parts.begin();
  for (const Tensor& model : like) {
    const Tensor low(model.builder(), *next++);
    tensors.push_back(model.wide() ? Tensor(model.element(), low, {model.builder(), *next++})
                                   : low);
  }
  return tensors;
}

RegionBody OnParts(const Tensors& like, const TensorFunction& function) {
  return [=](const Values& parts) { return PartsOf(function(FromParts(like, parts))); };
}

Tensors Map(const TensorFunction& function, const Tensors& operands) {
  RequireSameShapes(operands);
  // Their nodes end with the traced region; FromParts reads only their element types.
  Tensors traced;
  const auto trace = [&](const Tensors& scalars) {
    traced = function(scalars);
    for (const Tensor& result : traced) {
      result.Require(result.rank() == 0, "its region must return scalars");
    }
    return traced;
  };
  const Values parts = operands[0].builder().Map(OnParts(operands, trace), PartsOf(operands));
  return FromParts(traced, parts);
}

Tensors While(const Tensors& starts, const TensorFunction& condition, const TensorFunction& body) {
  if (starts.empty()) return {};
  GraphBuilder& builder = starts[0].builder();
  const PackedCarries packing(starts);
  const Tensors stored = packing.Stored(starts);
  const auto test = [&](const Tensors& carries) {
    Tensors results = condition(packing.Seen(carries));
    RequireTypes(builder, "the condition gives", TypesOf(results), {{ElementType::kI1, {}}});
    return results;
  };
  const auto step = [&](const Tensors& carries) {
    const Tensors results = body(packing.Seen(carries));
    RequireTypes(builder, "the body gives", TypesOf(results), TypesOf(starts));
    return packing.Stored(results);
  };
  return packing.Seen(FromParts(
      stored, builder.While(PartsOf(stored), OnParts(stored, test), OnParts(stored, step))));
}

Tensors Repeat(int64_t count, const Tensors& starts, const LoopBody& body) {
  starts[0].Require(count <= INT32_MAX, "it needs a loop of 2^31 steps or more");
  const Tensor steps = Full(starts[0].builder(), {ElementType::kI32, {}}, count);
  if (count <= 1) return count == 1 ? body(FullLike(steps, 0), starts) : starts;
  return Repeat(steps, starts, body);
}

Tensors Repeat(const Tensor& count, const Tensors& starts, const LoopBody& body) {
  GraphBuilder& builder = count.builder();
  const auto with = [&](const char* mnemonic, ElementType element, const Tensor& counter,
                        const Tensor& number) {
    return Tensor(builder, builder.Lane(mnemonic, element, {counter.value(), number.value()}));
  };
  Tensors results = While(
      Concatenated(starts, {FullLike(count, 0)}),
      [&](const Tensors& carries) {
        return Tensors{with("v.lt", ElementType::kI1, carries.back(), count)};
      },
      [&](const Tensors& carries) {
        Tensors next = body(carries.back(), {carries.begin(), carries.end() - 1});
        next.push_back(with("v.add", ElementType::kI32, carries.back(), FullLike(count, 1)));
        return next;
      });
  results.pop_back();
  return results;
}

Tensors Case(const Tensor& index, const std::vector<TensorFunction>& branches) {
  GraphBuilder& builder = index.builder();
  RequireTypes(builder, "the index is", {index.type()}, {{ElementType::kI32, {}}});
  index.Require(!branches.empty(), "it needs a branch");
  std::optional<Tensors> first;
  std::vector<RegionBody> bodies;
  for (const TensorFunction& branch : branches) {
    bodies.emplace_back([&](const Values&) {
      const Tensors results = branch({});
      if (!first) first = results;
      RequireTypes(builder, "a branch gives", TypesOf(results), TypesOf(*first));
      return PartsOf(results);
    });
  }
  const Values parts = builder.Case(index.value(), bodies);
  return FromParts(*first, parts);
}

std::vector<TensorType> TypesOf(const Tensors& tensors) {
  std::vector<TensorType> types;
  for (const Tensor& tensor : tensors) types.push_back(tensor.type());
  return types;
}

void RequireTypes(const GraphBuilder& builder, const char* what,
                  const std::vector<TensorType>& found, const std::vector<TensorType>& expected) {
  const auto same = [](const TensorType& a, const TensorType& b) {
    return a.element == b.element && a.shape == b.shape;
  };
  if (std::equal(found.begin(), found.end(), expected.begin(), expected.end(), same)) return;
  builder.Fail(fmt::format("{} {}, not {}", what, TypesText(found), TypesText(expected)));
}

void RequireSameShapes(const Tensors& tensors) {
  for (const Tensor& tensor : tensors) {
    if (tensor.shape() == tensors[0].shape()) continue;
    tensor.builder().Fail("the operands' shapes differ: " + TypesText(TypesOf(tensors)));
  }
}

void RequireDimensions(const GraphBuilder& builder, const Dimensions& dimensions, int rank) {
  if (OtherDimensions(rank, dimensions).size() + dimensions.size() == static_cast<size_t>(rank)) {
    return;
  }
  builder.Fail(fmt::format("{} must be distinct dimensions of a tensor of rank {}",
                           ListText(dimensions), rank));
}

Dimensions Range(int first, int end) {
  Dimensions range(std::max(end - first, 0));
  std::iota(range.begin(), range.end(), first);
  return range;
}

Dimensions OtherDimensions(int rank, const Dimensions& dimensions) {
  Dimensions others;
  for (int i = 0; i < rank; ++i) {
    if (std::count(dimensions.begin(), dimensions.end(), i) == 0) others.push_back(i);
  }
  return others;
}

Shape SizesOf(const Shape& shape, const Dimensions& dimensions) {
  Shape sizes;
  for (const int dimension : dimensions) sizes.push_back(shape[dimension]);
  return sizes;
}

}  // namespace tpuvp::compiler
