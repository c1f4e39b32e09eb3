#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "firmware/compiler/ir/graph/builder.h"

// This folder expresses whole-tensor operations, on every element type, in the graph's few nodes.
// Each checks its operands, and throws InputError at the builder's current origin.

namespace tpuvp::compiler {

using Dimensions = std::vector<int>;

constexpr bool IsWide(ElementType element) { return BytesOf(element) == 8; }

// The type of each half of a wide element.
constexpr ElementType HalfOf(ElementType element) {
  return IsComplex(element) ? ElementType::kF32 : ElementType::kU32;
}

// A tensor of 4-bit elements, two to a byte: positions 2i and 2i + 1 of one dimension are the low
// and the high half of byte i.
struct PackedForm {
  Value bytes;
  int dimension = 0;
};

// One value of a graph under construction, or two: the low and high halves of 64-bit integers, or
// the real and imaginary parts of complex numbers.
class Tensor {
 public:
  Tensor() = default;
  Tensor(GraphBuilder& builder, Value value)
      : builder_(&builder), element_(value.element()), low_(value) {}
  Tensor(ElementType element, const Tensor& low, const Tensor& high)
      : builder_(low.builder_), element_(element), low_(low.low_), high_(high.low_) {}
  // `unpacked` has the same elements as `packed`, and is left out of the graph if nothing uses it.
  Tensor(const Tensor& unpacked, const PackedForm& packed)
      : builder_(unpacked.builder_),
        element_(unpacked.element_),
        low_(unpacked.low_),
        packed_(packed) {}

  GraphBuilder& builder() const { return *builder_; }
  ElementType element() const { return element_; }
  const Shape& shape() const { return low_.shape(); }
  TensorType type() const { return {element_, shape()}; }
  int rank() const { return shape().size(); }
  int64_t size(int dimension) const { return shape()[dimension]; }
  bool empty() const { return ElementCount(shape()) == 0; }

  bool wide() const { return IsWide(element_); }
  // Of a tensor that is not wide.
  Value value() const { return low_; }
  Tensor low() const { return {*builder_, low_}; }
  Tensor high() const { return {*builder_, high_}; }
  const std::optional<PackedForm>& packed() const { return packed_; }

  // Throws InputError with the cause, unless the condition holds.
  void Require(bool condition, const char* cause) const;

 private:
  GraphBuilder* builder_ = nullptr;
  ElementType element_ = ElementType::kF32;
  Value low_;
  Value high_;
  std::optional<PackedForm> packed_;
};

using Tensors = std::vector<Tensor>;
using TensorFunction = std::function<Tensors(const Tensors&)>;

// `bytes` are row-major elements, or one element for all.
Tensor Constant(GraphBuilder& builder, const TensorType& type, std::string bytes);
Tensor Full(GraphBuilder& builder, const TensorType& type, double number);
Tensor FullLike(const Tensor& like, double number);
Tensor Iota(GraphBuilder& builder, const Shape& shape, int dimension);
Tensor Barrier(const Tensor& tensor);

// As the builder's methods, on each half of a wide tensor, and on the bytes of a packed one.
Tensor View(const Tensor& source, const Shape& shape, const Positions& positions);
Tensor Reshape(const Tensor& source, const Shape& shape);
Tensor Update(const Tensor& base, const Tensor& update, const Positions& positions);
Tensor Undefined(GraphBuilder& builder, const TensorType& type);
Tensor MapParts(const Tensor& tensor, const std::function<Value(Value)>& function);

// Runs a function of scalars on each position of the operands.
Tensors Map(const TensorFunction& function, const Tensors& operands);
Tensors While(const Tensors& starts, const TensorFunction& condition, const TensorFunction& body);
// Takes an i32 counter and the carries.
using LoopBody = std::function<Tensors(const Tensor&, const Tensors&)>;
Tensors Repeat(int64_t count, const Tensors& starts, const LoopBody& body);
// `count` is an i32 scalar.
Tensors Repeat(const Tensor& count, const Tensors& starts, const LoopBody& body);
Tensors Case(const Tensor& index, const std::vector<TensorFunction>& branches);

// The values that tensors consist of, and tensors of the same element types from other values.
Values PartsOf(const Tensors& tensors);
Tensors FromParts(const Tensors& like, const Values& parts);
// A function of tensors with the element types of `like`, as one of their parts.
RegionBody OnParts(const Tensors& like, const TensorFunction& function);

std::vector<TensorType> TypesOf(const Tensors& tensors);
void RequireTypes(const GraphBuilder& builder, const char* what,
                  const std::vector<TensorType>& found, const std::vector<TensorType>& expected);
void RequireSameShapes(const Tensors& tensors);
// They must be distinct, and below `rank`.
void RequireDimensions(const GraphBuilder& builder, const Dimensions& dimensions, int rank);

template <typename Item>
std::vector<Item> Concatenated(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// first, first + 1, ..., end - 1
Dimensions Range(int first, int end);
Dimensions OtherDimensions(int rank, const Dimensions& dimensions);
Shape SizesOf(const Shape& shape, const Dimensions& dimensions);

}  // namespace tpuvp::compiler
