#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/arch/numerics/element_type.h"
#include "support/shape.h"

namespace tpuvp {

// Holds any element exactly, 64-bit integers included, on x86-64 and AArch64.
using Number = long double;

// "[8, 128]"
std::string ShapeText(const Shape& shape);
// "bf16[8, 128]"
std::string TypeText(ElementType type, const Shape& shape);
// The coordinates of the element with this row-major index: "[3, 17]".
std::string IndexText(const Shape& shape, int64_t index);
std::string NumberText(Number value);

Number LoadElement(ElementType type, const uint8_t* element);
// Rounds for a floating-point type. Returns false if the value is outside the type's range, or is
// not whole and the type is an integer.
[[nodiscard]] bool StoreElement(ElementType type, Number value, uint8_t* element);

// A dense row-major tensor on the host.
struct Tensor {
  Tensor() = default;
  // Of zeros.
  Tensor(ElementType element_type, Shape dimensions);

  int64_t size() const { return bytes.size() / BytesOf(type); }
  Number At(int64_t index) const { return LoadElement(type, &bytes[index * BytesOf(type)]); }
  [[nodiscard]] bool Set(int64_t index, Number value) {
    return StoreElement(type, value, &bytes[index * BytesOf(type)]);
  }

  ElementType type = ElementType::kF32;
  Shape shape;
  std::vector<uint8_t> bytes;
};

}  // namespace tpuvp
