#include <limits>

#include "firmware/assembler/keywords.h"
#include "firmware/elf/manifest_notes.h"
#include "models/arch/program/semaphore_names.h"
#include "support/spelling.h"

namespace tpuvp::assembler {
namespace {

struct KnownSection {
  std::string_view name;
  Output output;
};

// Each name also covers those that go on with a dot. The first match counts.
constexpr KnownSection kKnownSections[] = {
    {".text", Output::kText}, {".rodata", Output::kRodata}, {".srodata", Output::kRodata},
    {".data", Output::kData}, {".sdata", Output::kData},    {".bss.hbm", Output::kHbmBss},
    {".bss", Output::kBss},   {".sbss", Output::kBss},      {".hbm.bss", Output::kHbmBss},
    {".hbm", Output::kHbm},   {".comment", Output::kNone},  {".note", Output::kNone},
};

// They say nothing that a linked RV64IM program needs.
constexpr std::string_view kIgnoredDirectives[] = {".attribute",
                                                   ".ident",
                                                   ".option",
                                                   ".local",
                                                   ".hidden",
                                                   ".internal",
                                                   ".protected",
                                                   ".extern",
                                                   ".cfi_sections",
                                                   ".cfi_startproc",
                                                   ".cfi_endproc",
                                                   ".cfi_def_cfa",
                                                   ".cfi_def_cfa_offset",
                                                   ".cfi_def_cfa_register",
                                                   ".cfi_adjust_cfa_offset",
                                                   ".cfi_offset",
                                                   ".cfi_rel_offset",
                                                   ".cfi_restore",
                                                   ".cfi_remember_state",
                                                   ".cfi_restore_state",
                                                   ".cfi_undefined",
                                                   ".cfi_register",
                                                   ".cfi_escape"};

Output OutputOf(std::string_view name, const std::vector<std::string_view>& operands) {
  if (name == kNoteSection) throw SourceError("declare the manifest with the .tpu directives");
  for (const auto& [known, output] : kKnownSections) {
    if (name == known || (StartsWith(name, known) && name[known.size()] == '.')) return output;
  }
  if (StartsWith(name, ".debug_")) return Output::kNone;
  const std::string flags = operands.size() > 1 ? StringIn(operands[1]) : "";
  const auto has = [&flags](char flag) { return flags.find(flag) != std::string::npos; };
  if (!has('a')) {
    throw SourceError("unknown section " + Quoted(name) +
                      "; use .text, .rodata, .data, .bss, .hbm or .hbm.bss, or give it flags");
  }
  if (has('x')) return Output::kText;
  if (operands.size() > 2 && operands[2].find("nobits") != std::string::npos) return Output::kBss;
  return has('w') ? Output::kData : Output::kRodata;
}

void SwitchSection(Assembly& assembly, std::string_view text) {
  const auto operands = OperandsOf(text, 1, 6, "name[, \"flags\"[, @type]]");
  const std::string name =
      StartsWith(operands[0], "\"") ? StringIn(operands[0]) : std::string(operands[0]);
  assembly.SwitchTo(name, OutputOf(name, operands));
}

Handler Assignment(Symbol::State state) {
  return [=](Assembly& assembly, std::string_view text) {
    const auto operands = OperandsOf(text, 2, 2, "name, value");
    const std::string_view name = NameIn(operands[0]);
    if (name == ".") throw SourceError("'.' cannot be set; use .space or .balign");
    assembly.symbols.Define(name, state, assembly.Parse(operands[1]), assembly.origin);
  };
}

// As .equiv, with a second symbol that tells waveforms the name.
void Semaphore(Assembly& assembly, std::string_view text) {
  constexpr int64_t kLast = std::numeric_limits<SemaphoreId>::max();
  const auto operands = OperandsOf(text, 2, 3, "name, number[, count]");
  const std::string name(NameIn(operands[0]));
  const int64_t first = assembly.ParseConstant(operands[1], 1, kLast);
  const int64_t count =
      operands.size() == 3 ? assembly.ParseConstant(operands[2], 0, kLast + 1 - first) : 1;
  const std::string symbol = std::string(kSemaphoreSymbolPrefix) + name;
  for (const std::string& each : {name, symbol}) {
    assembly.symbols.Define(each, Symbol::State::kLabel, Constant(first), assembly.origin);
  }
  assembly.symbols.Named(symbol).size_bytes = Constant(count);
}

void Global(Assembly& assembly, std::string_view text) {
  for (const std::string_view name : SplitOperands(text)) {
    assembly.symbols.Named(NameIn(name)).global = true;
  }
}

void Type(Assembly& assembly, std::string_view text) {
  const auto operands = OperandsOf(text, 2, 2, "name, @function or @object");
  const bool is_function = LowerCase(operands[1]).find("func") != std::string::npos;
  assembly.symbols.Named(NameIn(operands[0])).kind =
      is_function ? SymbolKind::kFunction : SymbolKind::kObject;
}

void Size(Assembly& assembly, std::string_view text) {
  const auto operands = OperandsOf(text, 2, 2, "name, bytes");
  assembly.symbols.Named(NameIn(operands[0])).size_bytes = assembly.Parse(operands[1]);
}

void Common(Assembly& assembly, std::string_view text) {
  const auto operands = OperandsOf(text, 2, 3, "name, bytes[, alignment]");
  const int64_t bytes = assembly.ParseConstant(operands[1], 0, std::numeric_limits<int32_t>::max());
  const int64_t alignment = operands.size() > 2 ? assembly.ParseConstant(operands[2], 1, 4096) : 8;
  if (alignment & (alignment - 1)) throw SourceError("the alignment must be a power of 2");
  assembly.PushSection();
  assembly.SwitchTo(".bss.common", Output::kBss);
  assembly.Align({Gap::Kind::kAlignment, {}, Constant(alignment)});
  assembly.DefineLabel(operands[0]);
  assembly.EmitRepeated({"\0", 1}, bytes);
  assembly.PopSection();
}

// .file NUMBER ["folder"] "name" numbers a file for .loc. Without a number it says nothing.
void File(Assembly& assembly, std::string_view text) {
  Scanner scanner(text);
  if (scanner.Peek() == '"') return;
  const int64_t number = assembly.ParseConstant(scanner.Word());
  std::string name = scanner.String();
  if (scanner.Peek() == '"') name = scanner.String();
  if (name.empty() || name.find('\0') != std::string::npos) scanner.Fail("a file name");
  assembly.loc_files[number] = assembly.FileNumber(name);
}

void Loc(Assembly& assembly, std::string_view text) {
  Scanner scanner(text);
  const auto file = assembly.loc_files.find(assembly.ParseConstant(scanner.Word()));
  if (file == assembly.loc_files.end()) throw SourceError("no .file has this number");
  const int64_t line =
      assembly.ParseConstant(scanner.Word(), 0, std::numeric_limits<int32_t>::max());
  assembly.loc = Location{file->second, static_cast<uint32_t>(line)};
}

}  // namespace

void AddSectionAndSymbolDirectives(Keywords& keywords) {
  for (const char* name : {".text", ".rodata", ".data", ".bss", ".hbm", ".hbm.bss"}) {
    keywords[name] = [name](Assembly& assembly, std::string_view text) {
      Scanner(text).ExpectEnd();
      SwitchSection(assembly, name);
    };
  }
  keywords[".section"] = SwitchSection;
  keywords[".pushsection"] = [](Assembly& assembly, std::string_view text) {
    assembly.PushSection();
    SwitchSection(assembly, text);
  };
  keywords[".popsection"] = [](Assembly& assembly, std::string_view) { assembly.PopSection(); };
  keywords[".previous"] = [](Assembly& assembly, std::string_view) { assembly.SwitchBack(); };

  keywords[".equ"] = keywords[".set"] = Assignment(Symbol::State::kAssigned);
  keywords[".equiv"] = Assignment(Symbol::State::kLabel);
  keywords[".tpu.semaphore"] = Semaphore;
  keywords[".globl"] = keywords[".global"] = keywords[".weak"] = Global;
  keywords[".type"] = Type;
  keywords[".size"] = Size;
  keywords[".comm"] = keywords[".lcomm"] = Common;
  keywords[".file"] = File;
  keywords[".loc"] = Loc;
  keywords[".error"] = [](Assembly&, std::string_view text) { throw SourceError(StringIn(text)); };
  for (const std::string_view name : kIgnoredDirectives) {
    keywords.emplace(name, [](Assembly&, std::string_view) {});
  }
}

}  // namespace tpuvp::assembler
