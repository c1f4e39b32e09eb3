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
};

enum class NumberKind : uint8_t { kFloat, kSigned, kUnsigned };

struct ElementTypeInfo {
  ElementType type;
  std::string_view name;
  int bytes;
  NumberKind kind;
};

// In the order of the codes. An i1 is a byte that holds 0 or 1. An i4 or u4 is the low half of a
// byte of its own, which a store extends to the whole byte.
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
};

// A type read from a descriptor or a file may be any byte.
constexpr bool IsKnown(ElementType type) {
  return static_cast<size_t>(type) < std::size(kElementTypes);
}
constexpr const ElementTypeInfo& InfoOf(ElementType type) {
  return kElementTypes[static_cast<size_t>(type)];
}
constexpr std::string_view NameOf(ElementType type) { return InfoOf(type).name; }
constexpr int BytesOf(ElementType type) { return InfoOf(type).bytes; }
constexpr bool IsFloat(ElementType type) { return InfoOf(type).kind == NumberKind::kFloat; }
constexpr bool IsSigned(ElementType type) { return InfoOf(type).kind == NumberKind::kSigned; }
constexpr bool IsFp8(ElementType type) { return IsFloat(type) && BytesOf(type) == 1; }
constexpr bool IsInt4(ElementType type) {
  return type == ElementType::kI4 || type == ElementType::kU4;
}
constexpr int WidthInBits(ElementType type) {
  if (type == ElementType::kI1) return 1;
  return IsInt4(type) ? 4 : 8 * BytesOf(type);
}

constexpr std::optional<ElementType> ElementTypeNamed(std::string_view name) {
  for (const ElementTypeInfo& info : kElementTypes) {
    if (info.name == name) return info.type;
  }
  return std::nullopt;
}

}  // namespace tpuvp
