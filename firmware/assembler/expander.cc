#include "firmware/assembler/expander.h"

#include <fmt/core.h>

#include <deque>
#include <utility>

#include "firmware/assembler/assembler.h"
#include "support/input_error.h"
#include "support/input_file.h"
#include "support/spelling.h"

namespace tpuvp::assembler {
namespace {

constexpr int kMaxDepth = 256;

// Macros, repeats and includes are charged their text, and this much more for each statement.
constexpr uint64_t kStatementCharge = 32;
constexpr uint64_t kIncludeCharge = 4096;

// What changes the section, and so ends the skipping of one that is not kept.
bool SwitchesSection(std::string_view keyword) {
  for (const std::string_view name : {".section", ".pushsection", ".popsection", ".previous",
                                      ".text", ".rodata", ".data", ".bss", ".hbm", ".hbm.bss"}) {
    if (keyword == name) return true;
  }
  return false;
}

bool OpensRepeat(std::string_view keyword) {
  return keyword == ".rept" || keyword == ".irp" || keyword == ".irpc";
}

}  // namespace

Expander::Expander(Assembly& assembly) : assembly_(assembly) {
  AddScalarInstructions(keywords_);
  AddVectorInstructions(keywords_);
  AddDataDirectives(keywords_);
  AddSectionAndSymbolDirectives(keywords_);
  AddTpuDirectives(keywords_);
}

void Expander::RunFile(std::string text, const std::string& name) {
  std::vector<Statement> statements;
  assembly_.origin.written = {assembly_.FileNumber(name), 1};
  SplitStatements(text, assembly_.origin.written, statements);
  Run({statements.data(), statements.data() + statements.size()});
}

void Expander::Run(Block block) {
  if (++depth_ > kMaxDepth) {
    throw SourceError(fmt::format("macros, repeats and includes nest over {} deep", kMaxDepth));
  }
  std::vector<Condition> conditions;
  while (block.begin != block.end && flow_ == Flow::kOn) {
    const Statement& statement = *block.begin++;
    assembly_.origin.written = statement.location;
    Scanner scanner(statement.text);
    const std::string_view word = scanner.Word();
    const std::string keyword = LowerCase(word);
    const bool is_label = scanner.Rest() == ":";
    const bool is_directive = !is_label && StartsWith(word, ".");
    if (is_directive && FollowCondition(keyword, scanner.Rest(), conditions)) continue;
    if (!conditions.empty() && !conditions.back().active) continue;
    if (is_directive && FollowControl(keyword, scanner.Rest(), block)) continue;
    if (assembly_.section().output == Output::kNone && !SwitchesSection(keyword)) continue;
    if (word.empty()) scanner.Fail("a label, an instruction or a directive");
    is_label ? assembly_.DefineLabel(word) : Dispatch(word, keyword, scanner.Rest());
  }
  if (!conditions.empty() && flow_ == Flow::kOn) {
    assembly_.origin.written = conditions.back().location;
    throw SourceError("this .if has no .endif");
  }
  --depth_;
}

bool Expander::FollowCondition(const std::string& keyword, std::string_view operands,
                               std::vector<Condition>& conditions) {
  if (StartsWith(keyword, ".if")) {
    const bool skipped = !conditions.empty() && !conditions.back().active;
    const bool holds = !skipped && Holds(keyword, operands);
    conditions.push_back({holds, holds || skipped, /*has_else=*/false, assembly_.origin.written});
    return true;
  }
  if (keyword != ".else" && keyword != ".elseif" && keyword != ".endif") return false;
  if (conditions.empty()) throw SourceError(keyword + " has no .if");
  if (keyword != ".elseif") Scanner(operands).ExpectEnd();
  if (keyword == ".endif") {
    conditions.pop_back();
    return true;
  }
  Condition& condition = conditions.back();
  if (condition.has_else) throw SourceError(keyword + " follows .else");
  condition.has_else = keyword == ".else";
  condition.active = !condition.decided && (condition.has_else || Holds(".if", operands));
  condition.decided |= condition.active;
  return true;
}

bool Expander::Holds(const std::string& keyword, std::string_view operands) {
  if (keyword == ".ifdef" || keyword == ".ifndef" || keyword == ".ifnotdef") {
    return (assembly_.symbols.FindDefined(NameIn(operands)) != nullptr) == (keyword == ".ifdef");
  }
  if (keyword == ".ifb" || keyword == ".ifnb") return operands.empty() == (keyword == ".ifb");
  if (keyword == ".ifc" || keyword == ".ifnc" || keyword == ".ifeqs" || keyword == ".ifnes") {
    const auto texts = OperandsOf(operands, 2, 2, "text, text");
    return (texts[0] == texts[1]) == (keyword == ".ifc" || keyword == ".ifeqs");
  }
  const auto value = [&] { return assembly_.ParseConstant(operands); };
  if (keyword == ".if" || keyword == ".ifne") return value() != 0;
  if (keyword == ".ifeq") return value() == 0;
  if (keyword == ".iflt") return value() < 0;
  if (keyword == ".ifle") return value() <= 0;
  if (keyword == ".ifgt") return value() > 0;
  if (keyword == ".ifge") return value() >= 0;
  throw SourceError("unknown directive " + Quoted(keyword));
}

bool Expander::FollowControl(const std::string& keyword, std::string_view operands, Block& rest) {
  if (keyword == ".macro") {
    DefineMacro(operands, TakeBody(rest, keyword));
  } else if (keyword == ".rept") {
    Repeat(operands, TakeBody(rest, keyword));
  } else if (OpensRepeat(keyword)) {
    Iterate(operands, keyword == ".irpc", TakeBody(rest, keyword));
  } else if (keyword == ".include") {
    Include(operands);
  } else if (keyword == ".purgem") {
    if (!macros_.erase(LowerCase(operands))) throw SourceError("unknown macro " + Quoted(operands));
  } else if (keyword == ".exitm") {
    if (assembly_.origin.used.line == 0) throw SourceError(".exitm is outside a macro");
    flow_ = Flow::kExitMacro;
  } else if (keyword == ".end") {
    flow_ = Flow::kEnd;
  } else if (keyword == ".endm" || keyword == ".endr") {
    throw SourceError(keyword + " closes nothing");
  } else {
    return false;
  }
  return true;
}

void Expander::Dispatch(std::string_view word, const std::string& keyword,
                        std::string_view operands) {
  if (StartsWith(operands, "=")) {
    return keywords_.at(".set")(assembly_, fmt::format("{},{}", word, operands.substr(1)));
  }
  if (const auto found = macros_.find(keyword); found != macros_.end()) {
    const std::shared_ptr<const Macro> macro = found->second;  // Its body may purge it.
    return UseMacro(*macro, operands);
  }
  if (const auto found = keywords_.find(keyword); found != keywords_.end()) {
    return found->second(assembly_, operands);
  }
  std::vector<std::string_view> known;
  for (const auto& entry : keywords_) known.push_back(entry.first);
  for (const auto& entry : macros_) known.push_back(entry.first);
  throw SourceError(fmt::format("unknown {} {}{}", word[0] == '.' ? "directive" : "instruction",
                                Quoted(word), DidYouMean(keyword, known)));
}

Expander::Block Expander::TakeBody(Block& rest, const std::string& opening) {
  const bool is_macro = opening == ".macro";
  const std::string closing = is_macro ? ".endm" : ".endr";
  int open = 1;
  for (const Statement* statement = rest.begin; statement != rest.end; ++statement) {
    const std::string keyword = LowerCase(Scanner(statement->text).Word());
    open += (is_macro ? keyword == opening : OpensRepeat(keyword)) - (keyword == closing);
    if (open == 0) return {std::exchange(rest.begin, statement + 1), statement};
  }
  throw SourceError("this " + opening + " has no " + closing);
}

void Expander::DefineMacro(std::string_view operands, Block body) {
  Scanner scanner(operands);
  const std::string name = LowerCase(scanner.Name());
  scanner.Take(',');
  Macro macro{ParseParameters(scanner.Rest())};
  for (; body.begin != body.end; ++body.begin) {
    macro.lines.emplace_back(body.begin->text, body.begin->location);
  }
  if (!macros_.emplace(name, std::make_shared<Macro>(std::move(macro))).second) {
    throw SourceError("the macro " + Quoted(name) + " is already defined");
  }
}

void Expander::UseMacro(const Macro& macro, std::string_view arguments) {
  const Bindings bindings = Bind(macro.parameters, arguments);
  std::vector<Statement> body;
  for (const auto& [text, location] : macro.lines) body.push_back({text, location});
  const Origin origin = assembly_.origin;
  if (origin.used.line == 0) assembly_.origin.used = origin.written;
  RunWith(bindings, body);
  if (flow_ == Flow::kExitMacro) flow_ = Flow::kOn;
  assembly_.origin = origin;
}

void Expander::Repeat(std::string_view count_text, Block body) {
  const uint64_t count = assembly_.ParseConstant(count_text, 0, INT64_MAX);
  uint64_t bytes = kStatementCharge;
  for (const Statement* statement = body.begin; statement != body.end; ++statement) {
    bytes += statement->text.size() + kStatementCharge;
  }
  Charge(std::min(count, assembly_.limits.expanded_bytes) * bytes);
  for (uint64_t i = 0; i < count; ++i) Run(body);
}

void Expander::Iterate(std::string_view operands, bool over_characters, Block body) {
  Scanner scanner(operands);
  const std::string name(scanner.Name());
  scanner.Take(',');
  std::vector<std::string> values = SplitArguments(scanner.Rest());
  if (over_characters) {
    for (const std::string& characters : std::exchange(values, {})) {
      for (const char c : characters) values.emplace_back(1, c);
    }
  }
  if (values.empty()) values.emplace_back();
  const std::vector<Statement> statements(body.begin, body.end);
  for (const std::string& value : values) RunWith({{name, value}}, statements);
}

void Expander::RunWith(const Bindings& bindings, const std::vector<Statement>& body) {
  const uint64_t serial = macro_uses_++;
  std::deque<std::string> texts;
  std::vector<Statement> statements;
  for (const Binding& binding : bindings) Charge(binding.value.size() + 1);
  for (const Statement& statement : body) {
    texts.push_back(Substitute(statement.text, bindings, serial, assembly_.limits.expanded_bytes));
    Charge(std::max(texts.back().size(), statement.text.size()) + kStatementCharge);
    assembly_.origin.written = statement.location;
    SplitStatements(texts.back(), assembly_.origin.written, statements);
  }
  Run({statements.data(), statements.data() + statements.size()});
}

void Expander::Include(std::string_view operands) {
  const std::string path = assembly_.PathBesideSource(StringIn(operands));
  std::string text;
  try {
    text = ReadInputText(path, kMaxAssemblyBytes);
  } catch (const InputError& error) {
    throw SourceError(error.what());
  }
  Charge(text.size() + kIncludeCharge);
  RunFile(std::move(text), path);
}

void Expander::Charge(uint64_t bytes) {
  if (bytes > assembly_.limits.expanded_bytes - expanded_bytes_) {
    throw SourceError(fmt::format("macros, repeats and includes expand to over {} MiB",
                                  assembly_.limits.expanded_bytes >> 20));
  }
  expanded_bytes_ += bytes;
}

}  // namespace tpuvp::assembler
