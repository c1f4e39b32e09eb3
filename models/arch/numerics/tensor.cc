#include "models/arch/numerics/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "models/arch/numerics/bits.h"
#include "models/arch/numerics/number_formats.h"

namespace tpuvp {
namespace {

template <typename T>
bool StoreInteger(Number value, uint8_t* element) {
  if (!(value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max())) {
    return false;
  }
  const auto whole = static_cast<T>(value);
  std::memcpy(element, &whole, sizeof whole);
  return whole == value;
}

bool StoreInt4(ElementType type, Number value, uint8_t* element) {
  return StoreInteger<int8_t>(value, element) && Int4Value(type, *element) == value;
}

bool StoreFloat(ElementType type, Number value, uint8_t* element) {
  const uint32_t bits = BitsOfNumber(type, value);
  std::memcpy(element, &bits, BytesOf(type));
  // It saturates, where another type would show its overflow.
  if (type == ElementType::kF4E2M1) return std::abs(value) < 7;
  const float rounded = FloatOfBits(type, bits);
  return std::isfinite(rounded) || std::isnan(value) || rounded == value;
}

}  // namespace

std::string ShapeText(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string TypeText(ElementType type, const Shape& shape) {
  return std::string(NameOf(type)) + ShapeText(shape);
}

std::string IndexText(const Shape& shape, int64_t index) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    coordinates[axis] = index % shape[axis];
  }
  return ShapeText(coordinates);
}

std::string NumberText(Number value) {
  const bool is_whole = value == std::floor(value) && std::abs(value) <= 0x1p64L;
  return is_whole ? fmt::format("{:.0f}", value) : fmt::format("{:.9g}", value);
}

Number LoadElement(ElementType type, const uint8_t* element) {
  switch (type) {
    case ElementType::kF32:
      return ReadAs<float>(element);
    case ElementType::kBf16:
    case ElementType::kF16:
      return FloatOfBits(type, ReadAs<uint16_t>(element));
    case ElementType::kF8E4M3:
    case ElementType::kF8E5M2:
    case ElementType::kF4E2M1:
    case ElementType::kF8E8M0:
      return FloatOfBits(type, *element);
    case ElementType::kI4:
    case ElementType::kU4:
      return Int4Value(type, *element);
    case ElementType::kI1:
      return *element != 0;
    case ElementType::kI8:
      return ReadAs<int8_t>(element);
    case ElementType::kU8:
      return ReadAs<uint8_t>(element);
    case ElementType::kI16:
      return ReadAs<int16_t>(element);
    case ElementType::kU16:
      return ReadAs<uint16_t>(element);
    case ElementType::kI32:
      return ReadAs<int32_t>(element);
    case ElementType::kU32:
      return ReadAs<uint32_t>(element);
    case ElementType::kI64:
      return ReadAs<int64_t>(element);
    case ElementType::kU64:
      return ReadAs<uint64_t>(element);
    case ElementType::kC64:
      break;
  }
  return 0;
}

bool StoreElement(ElementType type, Number value, uint8_t* element) {
  switch (type) {
    case ElementType::kF32:
    case ElementType::kBf16:
    case ElementType::kF16:
    case ElementType::kF8E4M3:
    case ElementType::kF8E5M2:
    case ElementType::kF4E2M1:
    case ElementType::kF8E8M0:
      return StoreFloat(type, value, element);
    case ElementType::kI4:
    case ElementType::kU4:
      return StoreInt4(type, value, element);
    case ElementType::kI1:
      return StoreInteger<bool>(value, element);
    case ElementType::kI8:
      return StoreInteger<int8_t>(value, element);
    case ElementType::kU8:
      return StoreInteger<uint8_t>(value, element);
    case ElementType::kI16:
      return StoreInteger<int16_t>(value, element);
    case ElementType::kU16:
      return StoreInteger<uint16_t>(value, element);
    case ElementType::kI32:
      return StoreInteger<int32_t>(value, element);
    case ElementType::kU32:
      return StoreInteger<uint32_t>(value, element);
    case ElementType::kI64:
      return StoreInteger<int64_t>(value, element);
    case ElementType::kU64:
      return StoreInteger<uint64_t>(value, element);
    case ElementType::kC64:
      break;
  }
  return false;
}

Tensor::Tensor(ElementType element_type, Shape dimensions)
    : type(element_type),
      shape(std::move(dimensions)),
      bytes(ElementCount({ElementCount(shape), BytesOf(type)})) {}

}  // namespace tpuvp
