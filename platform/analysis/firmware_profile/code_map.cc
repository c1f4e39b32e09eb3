#include "platform/analysis/firmware_profile/code_map.h"

#include <algorithm>
#include <boost/core/demangle.hpp>

namespace tpuvp {

CodeMap::CodeMap(const ProgramImage& program) : program_(program) {
  for (const Symbol& symbol : program.symbols) {
    const Symbol* last = functions_.empty() ? nullptr : functions_.back();
    if (last != nullptr && symbol.address < last->address + last->size_bytes) continue;
    if (last != nullptr && symbol.address == last->address) functions_.pop_back();
    functions_.push_back(&symbol);
  }
}

const Symbol* CodeMap::FunctionAt(uint64_t pc) const {
  const auto after =
      std::partition_point(functions_.begin(), functions_.end(),
                           [pc](const Symbol* symbol) { return symbol->address <= pc; });
  return after == functions_.begin() ? nullptr : after[-1];
}

std::string CodeMap::FunctionNameAt(uint64_t pc) const {
  const Symbol* function = FunctionAt(pc);
  if (function == nullptr) return "???";
  // A C name such as `f` would otherwise be read as a type.
  const bool is_mangled = function->name.rfind("_Z", 0) == 0;
  return is_mangled ? boost::core::demangle(function->name.c_str()) : function->name;
}

const LineRow* CodeMap::LineAt(uint64_t pc) const {
  const std::vector<LineRow>& lines = program_.lines;
  const auto after = std::partition_point(lines.begin(), lines.end(),
                                          [pc](const LineRow& row) { return row.address <= pc; });
  return after == lines.begin() || after[-1].line == 0 ? nullptr : &after[-1];
}

}  // namespace tpuvp
