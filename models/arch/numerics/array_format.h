#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/arch/numerics/element_type.h"

namespace tpuvp {

// What the cells of an MXU can multiply. Each has a rate and an energy in the chip file.
enum class ArrayFormat : uint8_t { kBf16, kFp8, kInt8, kInt4 };
inline constexpr std::string_view kArrayFormatNames[] = {"bf16", "fp8", "int8", "int4"};
inline constexpr size_t kArrayFormats = std::size(kArrayFormatNames);

constexpr size_t IndexOf(ArrayFormat format) { return static_cast<size_t>(format); }

// The format that an operand goes through the array in, whole or in pieces. None if no MXU takes
// it.
constexpr std::optional<ArrayFormat> ArrayFormatOf(ElementType type) {
  if (type == ElementType::kF32 || type == ElementType::kBf16) return ArrayFormat::kBf16;
  if (IsFp8(type)) return ArrayFormat::kFp8;
  if (IsInt4(type)) return ArrayFormat::kInt4;
  if (IsFloat(type) || type == ElementType::kI1 || BytesOf(type) > 2) return std::nullopt;
  return ArrayFormat::kInt8;
}

}  // namespace tpuvp
