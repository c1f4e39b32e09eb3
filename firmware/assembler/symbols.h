#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "firmware/assembler/expressions.h"
#include "firmware/assembler/origin.h"
#include "firmware/elf/executable.h"

namespace tpuvp::assembler {

struct Symbol {
  enum class State : uint8_t { kUndefined, kPredefined, kAssigned, kLabel };

  std::string name;
  State state = State::kUndefined;
  Expression value;
  Expression size_bytes;
  SymbolKind kind = SymbolKind::kPlain;
  bool global = false;
  // Predefined, but so common a name that a program may define it for itself before any use.
  bool is_replaceable = false;
  mutable bool is_mentioned = false;  // Again, after the mention that made it.
  Origin origin;                      // Of the definition.
};

// A use takes the value that a symbol has at that point, or else the first that it gets.
class Symbols {
 public:
  explicit Symbols(Expressions& expressions);

  Symbol& Named(std::string_view name);
  const Symbol* FindDefined(std::string_view name) const;
  bool IsMentionedAgain(std::string_view name) const { return by_name_.at(name)->is_mentioned; }
  void Define(std::string_view name, Symbol::State state, Expression value, Origin origin);

  // `1:`, `1b` and `1f`
  void DefineLocal(std::string_view number, Expression address, Origin origin);
  Expression Local(std::string_view reference);

  const std::deque<Symbol>& all() const { return symbols_; }

 private:
  Expressions& expressions_;
  std::deque<Symbol> symbols_;
  std::unordered_map<std::string_view, Symbol*> by_name_;
};

}  // namespace tpuvp::assembler
