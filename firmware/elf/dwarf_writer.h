#pragma once

#include <string>
#include <vector>

#include "firmware/elf/executable.h"

namespace tpuvp {

// The least DWARF 4 that gives debuggers a line table: one compile unit without children.
struct DwarfSections {
  std::string abbrev;
  std::string info;
  std::string line;
};

DwarfSections WriteDwarf(const ElfSection& code, const std::vector<std::string>& files,
                         const std::vector<LineRow>& lines);

}  // namespace tpuvp
