#include "models/kernel/entry.h"

#include <fmt/core.h>

#include "models/arch/isa/descriptor_text.h"

namespace tpuvp {

std::string Describe(const Entry& entry) {
  if (entry.is_command()) {
    DescribeFunction* describe = CommandOf(entry.kind).info.describe;
    return describe != nullptr ? describe(entry.command()) : FieldsText(entry.command());
  }
  return fmt::format("{} semaphore={} count={}{}",
                     entry.kind == EntryKind::kWait ? "wait" : "signal", entry.semaphore,
                     entry.count, PeerText(entry.peer));
}

std::string FieldsText(const Command& command) {
  const DescriptorLayout& layout = CommandOf(command.kind).info.layout;
  const std::string fields = DescriptorText(layout, command.descriptor.data());
  return std::string(layout.name) + (fields.empty() ? "" : " ") + fields;
}

void AppendFootprints(const Command& command, const VectorShape& shape,
                      std::vector<Footprint>& footprints) {
  FootprintFunction* append = CommandOf(command.kind).info.append_footprints;
  if (append != nullptr && !command.dropped) append(command, shape, footprints);
}

}  // namespace tpuvp
