#include "firmware/assembler/assembler.h"

#include <fmt/core.h>

#include "firmware/assembler/expander.h"
#include "firmware/assembler/linker.h"
#include "support/input_error.h"

namespace tpuvp {
namespace assembler {
namespace {

void Predefine(Assembly& assembly, const Defines& defines) {
  for (const auto& [name, value] : defines) {
    try {
      assembly.symbols.Define(NameIn(name), Symbol::State::kAssigned,
                              Constant(assembly.ParseConstant(value)), {});
    } catch (const SourceError& error) {
      throw SourceError(fmt::format("cannot define {}: {}", Quoted(name), error.what()));
    }
  }
}

// A define that nothing reads is likely misspelt. It is no error, since a branch may be skipped.
void NoteUnusedDefines(Assembly& assembly, const Defines& defines) {
  for (const auto& [name, value] : defines) {
    if (assembly.symbols.IsMentionedAgain(NameIn(name))) continue;
    assembly.manifest.notices.push_back(
        fmt::format("the program never uses the define {}", Quoted(name)));
  }
}

InputError ErrorAtOrigin(const Assembly& assembly, std::string cause) {
  const auto [written, used] = assembly.origin;
  if (used.line != 0) {
    cause += fmt::format(" (in a macro used at {}:{})", assembly.files[used.file], used.line);
  }
  const std::string& file = assembly.files[written.file];
  return written.line == 0 ? InputError(file, cause) : InputError(file, written.line, cause);
}

}  // namespace
}  // namespace assembler

std::string Assemble(std::string_view source, const std::string& file_name, const Defines& defines,
                     const AssemblyLimits& limits, const AttachedFiles& attached) {
  assembler::Assembly assembly(limits);
  assembly.attached = attached;
  assembly.FileNumber(file_name);
  try {
    assembler::Predefine(assembly, defines);
    assembler::Expander(assembly).RunFile(std::string(source), file_name);
    assembler::NoteUnusedDefines(assembly, defines);
    return assembler::Link(assembly);
  } catch (const std::invalid_argument& error) {
    throw assembler::ErrorAtOrigin(assembly, error.what());
  }
}

}  // namespace tpuvp
