#include "firmware/assembler/symbols.h"

#include <fmt/core.h>

#include "firmware/assembler/scanner.h"
#include "models/arch/isa/named_constants.h"
#include "models/arch/isa/units.h"
#include "support/spelling.h"

namespace tpuvp::assembler {

Symbols::Symbols(Expressions& expressions) : expressions_(expressions) {
  const auto predefine = [this](const std::string& name, int64_t value) {
    Define(UpperCase(name), Symbol::State::kPredefined, Constant(value), {});
  };
  for (const NamedConstant& constant : NamedConstants()) {
    predefine(constant.name, constant.value);
  }
  for (const NamedConstant& constant : MachineConstants()) {
    by_name_.at(constant.name)->is_replaceable = true;
  }
  for (const DescriptorLayout& layout : DescriptorLayouts()) {
    predefine(fmt::format("{}_size", layout.name), layout.bytes);
    for (const DescriptorField& field : layout) {
      predefine(fmt::format("{}_{}", layout.name, field.name), field.offset);
    }
  }
}

Symbol& Symbols::Named(std::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    found->second->is_mentioned = true;
    return *found->second;
  }
  Symbol& symbol = symbols_.emplace_back(Symbol{std::string(name)});
  symbol.value = expressions_.Undefined(symbol.name);
  by_name_.emplace(symbol.name, &symbol);
  return symbol;
}

const Symbol* Symbols::FindDefined(std::string_view name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end() || found->second->state == Symbol::State::kUndefined) return nullptr;
  found->second->is_mentioned = true;
  return found->second;
}

void Symbols::Define(std::string_view name, Symbol::State state, Expression value, Origin origin) {
  const auto known = by_name_.find(name);
  if (known != by_name_.end() && known->second->is_replaceable && !known->second->is_mentioned) {
    by_name_.erase(known);
  }
  Symbol& symbol = Named(name);
  if (symbol.state == Symbol::State::kUndefined) {
    Expressions::Resolve(symbol.value, value);
  } else if (symbol.state == Symbol::State::kPredefined) {
    throw SourceError(Quoted(name) + " is predefined");
  } else if (symbol.state == Symbol::State::kLabel || state == Symbol::State::kLabel) {
    throw SourceError(
        fmt::format("{} is already defined, on line {}", Quoted(name), symbol.origin.written.line));
  }
  symbol.state = state;
  symbol.value = value;
  symbol.origin = origin;
}

// "1b" and "1f" are symbols that no source can name otherwise. The second is never defined for
// long: each label resolves its uses and makes it undefined again.
void Symbols::DefineLocal(std::string_view number, Expression address, Origin origin) {
  Define(std::string(number) + "b", Symbol::State::kAssigned, address, origin);
  Symbol& next = Named(std::string(number) + "f");
  Expressions::Resolve(next.value, address);
  next.value = expressions_.Undefined(next.name);
}

Expression Symbols::Local(std::string_view reference) {
  if (reference.back() == 'b' && !FindDefined(reference)) {
    throw SourceError("no label " + Quoted(reference.substr(0, reference.size() - 1)) +
                      " comes before this");
  }
  return Named(reference).value;
}

}  // namespace tpuvp::assembler
