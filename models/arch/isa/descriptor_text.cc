#include "models/arch/isa/descriptor_text.h"

#include <fmt/core.h>

#include <cstring>

#include "models/arch/isa/memory_map.h"

namespace tpuvp {
namespace {

uint64_t ElementOf(const DescriptorField& field, const void* descriptor, int index) {
  uint64_t bits = 0;
  const char* first = static_cast<const char*>(descriptor) + field.offset;
  std::memcpy(&bits, first + index * field.element_bytes, field.element_bytes);
  return bits;
}

std::string ElementText(const DescriptorField& field, uint64_t bits) {
  if (field.kind == FieldKind::kAddress) return AddressText(bits);
  if (field.kind == FieldKind::kSigned) {
    const int unused_bits = 64 - 8 * field.element_bytes;
    return std::to_string(static_cast<int64_t>(bits << unused_bits) >> unused_bits);
  }
  const auto type = static_cast<ElementType>(bits);
  if (field.kind == FieldKind::kType && IsKnown(type)) return std::string(NameOf(type));
  return std::to_string(bits);
}

// Empty if the field need not be shown. A type always is, since its zero means f32.
std::string FieldText(const DescriptorField& field, const void* descriptor) {
  int shown = field.count;
  while (shown > 0 && field.kind != FieldKind::kType &&
         ElementOf(field, descriptor, shown - 1) == 0) {
    --shown;
  }
  std::string text;
  for (int i = 0; i < shown; ++i) {
    if (i > 0) text += ", ";
    text += ElementText(field, ElementOf(field, descriptor, i));
  }
  return field.count > 1 && shown > 0 ? "[" + text + "]" : text;
}

}  // namespace

std::string PeerText(Peer peer) {
  if (peer == kThisCore) return "";
  return peer == kHostPeer ? " peer=host" : fmt::format(" peer={}", peer);
}

std::string AddressText(uint64_t address) {
  const std::optional<MemorySpace> space = SpaceOf(address);
  if (!space || *space == MemorySpace::kScalar) return fmt::format("{:#x}", address);
  const MemoryWindow& window = WindowOf(*space);
  if (address == window.base) return fmt::format("{}_BASE", window.name);
  return fmt::format("{}_BASE+{:#x}", window.name, address - window.base);
}

std::string DescriptorText(const DescriptorLayout& layout, const void* bytes) {
  std::string text;
  for (const DescriptorField& field : layout) {
    const std::string value = FieldText(field, bytes);
    if (!value.empty()) text += fmt::format("{}{}={}", text.empty() ? "" : ", ", field.name, value);
  }
  return text;
}

std::string DescriptorText(const VectorOperand& operand) {
  return DescriptorText(kOperandLayout, &operand);
}

}  // namespace tpuvp
