#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

// A descriptor's fields by name. The assembler's directives, the C header, the manual and the logs
// all come from such tables; offsets and sizes come from the descriptor's struct.

namespace tpuvp {

enum class FieldKind : uint8_t { kAddress, kUnsigned, kSigned, kType };

struct DescriptorField {
  std::string_view name;
  FieldKind kind;
  int offset;
  int element_bytes;
  int count;  // More than 1 for an array.
  std::string_view summary;
};

struct DescriptorLayout {
  std::string_view name;  // As in the directive .tpu.NAME
  int bytes;
  const DescriptorField* fields;
  size_t field_count;

  constexpr const DescriptorField* begin() const { return fields; }
  constexpr const DescriptorField* end() const { return fields + field_count; }
};

#define TPUVP_FIELD(Struct, member, kind, summary)               \
  DescriptorField {                                              \
#member, FieldKind::kind, offsetof(Struct, member),          \
        sizeof(std::remove_extent_t <decltype(Struct::member)>), \
        std::is_array_v < decltype(Struct::member)>              \
        ? std::extent_v < decltype(Struct::member)> : 1,         \
        summary                                                  \
  }

template <typename Struct, size_t kCount>
constexpr DescriptorLayout LayoutOf(std::string_view name,
                                    const DescriptorField (&fields)[kCount]) {
  return {name, sizeof(Struct), fields, kCount};
}

}  // namespace tpuvp
