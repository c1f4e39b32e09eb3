#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tpuvp {

// The values are the codes that descriptors and ELF notes hold.
enum class ElementType : uint8_t {
  kF32,
  kBf16,
  kF16,
  kI1,
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kF8E4M3,
  kF8E5M2,
  kI4,
  kU4,
  kF4E2M1,
  kF8E8M0,
  // Only in the compiler's front ends. To a chip and its host, it is two f32.
  kC64 = 0xff,
};

enum class NumberKind : uint8_t { kFloat, kSigned, kUnsigned, kComplex };

struct ElementTypeInfo {
  ElementType type;
  std::string_view name;
  int bytes;
  NumberKind kind;
};

// In the order of the codes. An i1 is a byte that holds 0 or 1. A 4-bit element is the low half of
// a byte, unless its tensor is packed; a store extends it to the whole byte.
inline constexpr ElementTypeInfo kElementTypes[] = {
    {ElementType::kF32, "f32", 4, NumberKind::kFloat},
    {ElementType::kBf16, "bf16", 2, NumberKind::kFloat},
    {ElementType::kF16, "f16", 2, NumberKind::kFloat},
    {ElementType::kI1, "i1", 1, NumberKind::kUnsigned},
    {ElementType::kI8, "i8", 1, NumberKind::kSigned},
    {ElementType::kU8, "u8", 1, NumberKind::kUnsigned},
    {ElementType::kI16, "i16", 2, NumberKind::kSigned},
    {ElementType::kU16, "u16", 2, NumberKind::kUnsigned},
    {ElementType::kI32, "i32", 4, NumberKind::kSigned},
    {ElementType::kU32, "u32", 4, NumberKind::kUnsigned},
    {ElementType::kI64, "i64", 8, NumberKind::kSigned},
    {ElementType::kU64, "u64", 8, NumberKind::kUnsigned},
    {ElementType::kF8E4M3, "f8e4m3fn", 1, NumberKind::kFloat},
    {ElementType::kF8E5M2, "f8e5m2", 1, NumberKind::kFloat},
    {ElementType::kI4, "i4", 1, NumberKind::kSigned},
    {ElementType::kU4, "u4", 1, NumberKind::kUnsigned},
    {ElementType::kF4E2M1, "f4e2m1fn", 1, NumberKind::kFloat},
    {ElementType::kF8E8M0, "f8e8m0fnu", 1, NumberKind::kFloat},
};
inline constexpr ElementTypeInfo kComplexInfo = {ElementType::kC64, "c64", 8, NumberKind::kComplex};

// A type read from a descriptor or a file may be any byte.
constexpr bool IsKnown(ElementType type) {
  return static_cast<size_t>(type) < std::size(kElementTypes);
}
constexpr const ElementTypeInfo& InfoOf(ElementType type) {
  return type == ElementType::kC64 ? kComplexInfo : kElementTypes[static_cast<size_t>(type)];
}
constexpr std::string_view NameOf(ElementType type) { return InfoOf(type).name; }
constexpr int BytesOf(ElementType type) { return InfoOf(type).bytes; }
constexpr bool IsFloat(ElementType type) { return InfoOf(type).kind == NumberKind::kFloat; }
constexpr bool IsSigned(ElementType type) { return InfoOf(type).kind == NumberKind::kSigned; }
constexpr bool IsComplex(ElementType type) { return type == ElementType::kC64; }
constexpr bool IsTinyFloat(ElementType type) { return IsFloat(type) && BytesOf(type) == 1; }
// The two that an MXU may multiply.
constexpr bool IsFp8(ElementType type) {
  return type == ElementType::kF8E4M3 || type == ElementType::kF8E5M2;
}
constexpr bool IsInt4(ElementType type) {
  return type == ElementType::kI4 || type == ElementType::kU4;
}
constexpr int WidthInBits(ElementType type) {
  if (type == ElementType::kI1) return 1;
  return IsInt4(type) || type == ElementType::kF4E2M1 ? 4 : 8 * BytesOf(type);
}

constexpr std::optional<ElementType> ElementTypeNamed(std::string_view name) {
  for (const ElementTypeInfo& info : kElementTypes) {
    if (info.name == name) return info.type;
  }
  return std::nullopt;
}

}  // namespace tpuvp
