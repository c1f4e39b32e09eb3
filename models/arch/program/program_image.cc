#include "models/arch/program/program_image.h"

#include <fmt/core.h>

#include <algorithm>

namespace tpuvp {

std::string ProgramImage::SourceOf(uint64_t pc) const {
  const auto after = std::partition_point(lines.begin(), lines.end(),
                                          [pc](const LineRow& row) { return row.address <= pc; });
  if (after == lines.begin() || after[-1].line == 0) return fmt::format("pc {:#x}", pc);
  return fmt::format("{}:{}", files[after[-1].file], after[-1].line);
}

}  // namespace tpuvp
