#include "firmware/elf/manifest_text.h"

#include <fmt/core.h>

#include "models/arch/isa/descriptor_text.h"

namespace tpuvp {
namespace {

std::string Text(int64_t number) { return std::to_string(number); }

std::string Text(const std::string& text) { return StringLiteral(text); }

template <typename T>
std::string Text(const std::vector<T>& list) {
  std::string items;
  for (const T& item : list) items += (items.empty() ? "" : ", ") + Text(item);
  return "[" + items + "]";
}

template <typename T>
std::string Optional(std::string_view name, const T& value) {
  return value.empty() ? "" : fmt::format(", {}={}", name, Text(value));
}

std::string DirectiveFor(const TensorDeclaration& tensor) {
  constexpr std::string_view kRoles[] = {"argument", "result", "dump"};
  return fmt::format(".tpu.{} name={}, address={}, type={}, shape={}{}{}{}\n",
                     kRoles[static_cast<size_t>(tensor.role)], Text(tensor.name),
                     AddressText(tensor.address), NameOf(tensor.type), Text(tensor.shape),
                     Optional("strides", tensor.strides), Optional("sharding", tensor.sharding),
                     tensor.index_limit == 0 ? "" : ", index_limit=" + Text(tensor.index_limit));
}

std::string DirectivesFor(const TensorForm& form) {
  if (form.packed_dimension)
    return fmt::format(".tpu.packed dimension={}\n", *form.packed_dimension);
  return form.is_complex ? ".tpu.complex\n" : "";
}

std::string DirectiveFor(const RegionDeclaration& region) {
  const std::string bytes = region.needed_bytes
                                ? fmt::format(", needed_bytes={}, spilled_bytes={}",
                                              *region.needed_bytes, region.spilled_bytes)
                                : "";
  return fmt::format(".tpu.region id={}, name={}{}{}{}{}{}\n", region.id, Text(region.name),
                     Optional("kind", region.kind), Optional("source", region.source),
                     Optional("detail", region.detail), Optional("shapes", region.shapes), bytes);
}

std::string DirectiveFor(const MemoryHolder& holder) {
  return fmt::format(".tpu.holds memory={}, bytes={}, kind={}{}\n",
                     AddressText(WindowOf(holder.space).base), holder.bytes, Text(holder.kind),
                     Optional("name", holder.name));
}

std::string DirectiveFor(const Steering& steering) {
  std::string ranges;
  for (const AddressRange& range : steering.ranges) {
    ranges += fmt::format("{}[{}, {}]", ranges.empty() ? "" : ", ", AddressText(range.first),
                          range.end - range.first);
  }
  return fmt::format(".tpu.steering ranges=[{}]{}\n", ranges,
                     Optional("index_regions", steering.index_regions));
}

}  // namespace

std::string StringLiteral(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c < ' ' || c == 0x7f ? fmt::format("\\{:03o}", c) : std::string(1, c);
  }
  return quoted + '"';
}

std::string ManifestText(const Manifest& manifest) {
  std::string text;
  if (!manifest.topology.empty()) {
    text += fmt::format(".tpu.torus shape={}{}{}\n", Text(manifest.topology),
                        Optional("mesh", manifest.mesh), Optional("placement", manifest.placement));
  }
  for (const auto& [key, value] : manifest.requirements) {
    text += fmt::format(".tpu.require key={}, value={}\n", Text(key), Text(value));
  }
  for (const TensorDeclaration& tensor : manifest.tensors) {
    text += DirectiveFor(tensor) + DirectivesFor(tensor.form);
  }
  for (const RegionDeclaration& region : manifest.regions) text += DirectiveFor(region);
  for (const MemoryHolder& holder : manifest.memory) text += DirectiveFor(holder);
  for (const std::string& notice : manifest.notices) {
    text += fmt::format(".tpu.notice text={}\n", Text(notice));
  }
  if (!manifest.needs_values.empty()) {
    text += fmt::format(".tpu.needs_values reason={}\n", Text(manifest.needs_values));
  }
  if (manifest.steering) text += DirectiveFor(*manifest.steering);
  return text;
}

}  // namespace tpuvp
