#include "models/arch/program/code_map.h"

#include <algorithm>
#include <boost/core/demangle.hpp>

#include "models/arch/program/semaphore_names.h"

namespace tpuvp {

CodeMap::CodeMap(const ProgramImage& program) : program_(program) {
  for (const Symbol& symbol : program.symbols) {
    if (NamesSemaphores(symbol.name)) continue;
    const Symbol* last = functions_.empty() ? nullptr : functions_.back();
    if (last != nullptr && symbol.address < last->address + last->size_bytes) continue;
    if (last != nullptr && symbol.address == last->address) functions_.pop_back();
    functions_.push_back(&symbol);
  }
}

std::vector<const Symbol*>::const_iterator CodeMap::FirstFunctionAfter(uint64_t pc) const {
  return std::partition_point(functions_.begin(), functions_.end(),
                              [pc](const Symbol* symbol) { return symbol->address <= pc; });
}

const Symbol* CodeMap::FunctionAt(uint64_t pc) const {
  const auto after = FirstFunctionAfter(pc);
  return after == functions_.begin() ? nullptr : after[-1];
}

AddressRange CodeMap::FunctionRangeAt(uint64_t pc) const {
  const auto after = FirstFunctionAfter(pc);
  return {after == functions_.begin() ? 0 : after[-1]->address,
          after == functions_.end() ? UINT64_MAX : after[0]->address};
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

std::string BriefSourceOf(const ProgramImage& program, uint64_t pc) {
  std::string source = program.SourceOf(pc);
  return source.erase(0, source.rfind('/') + 1);
}

}  // namespace tpuvp
