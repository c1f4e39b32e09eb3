#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "firmware/assembler/keywords.h"
#include "firmware/assembler/macro.h"
#include "firmware/assembler/statements.h"

namespace tpuvp::assembler {

// Runs statements: follows includes, macros, repeats and conditions, and hands the rest to their
// keywords. Throws SourceError, with the assembly's origin at the statement to blame.
class Expander {
 public:
  explicit Expander(Assembly& assembly);

  void RunFile(std::string text, const std::string& name);

 private:
  struct Block {
    const Statement* begin;
    const Statement* end;
  };
  struct Macro {
    Bindings parameters;
    std::vector<std::pair<std::string, Location>> lines;
  };
  struct Condition {
    bool active;
    bool decided;  // No later branch may run.
    bool has_else;
    Location location;
  };
  enum class Flow : uint8_t { kOn, kExitMacro, kEnd };

  void Run(Block block);
  bool FollowCondition(const std::string& keyword, std::string_view operands,
                       std::vector<Condition>& conditions);
  bool Holds(const std::string& keyword, std::string_view operands);
  bool FollowControl(const std::string& keyword, std::string_view operands, Block& rest);
  void Dispatch(std::string_view word, const std::string& keyword, std::string_view operands);

  static Block TakeBody(Block& rest, const std::string& opening);
  void DefineMacro(std::string_view operands, Block body);
  void UseMacro(const Macro& macro, std::string_view arguments);
  void Repeat(std::string_view count, Block body);
  void Iterate(std::string_view operands, bool over_characters, Block body);
  void RunWith(const Bindings& bindings, const std::vector<Statement>& body);
  void Include(std::string_view operands);
  void Charge(uint64_t bytes);

  Assembly& assembly_;
  Keywords keywords_;
  std::unordered_map<std::string, std::shared_ptr<const Macro>> macros_;
  Flow flow_ = Flow::kOn;
  int depth_ = 0;
  uint64_t macro_uses_ = 0;
  uint64_t expanded_bytes_ = 0;
};

}  // namespace tpuvp::assembler
