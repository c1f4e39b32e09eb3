#include "models/arch/program/program_image.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/arch/isa/memory_map.h"

namespace tpuvp {

const ProgramImage& ProgramImage::On(Peer core) const {
  const uint32_t number = core - 1 < program_of_core.size() ? program_of_core[core - 1] : 0;
  return number == 0 ? *this : others[number - 1];
}

uint64_t ProgramImage::ScalarBase() const {
  return WindowAt(entry) == &kHighScalarWindow ? kHighScalarBase : 0;
}

std::string ProgramImage::SourceOf(uint64_t pc) const {
  const auto after = std::partition_point(lines.begin(), lines.end(),
                                          [pc](const LineRow& row) { return row.address <= pc; });
  if (after == lines.begin() || after[-1].line == 0) {
    return model_file.empty() ? fmt::format("pc {:#x}", pc) : model_file;
  }
  return fmt::format("{}:{}", files[after[-1].file], after[-1].line);
}

}  // namespace tpuvp
