#include "platform/run/elf_builder.h"

#include <filesystem>

#include "firmware/assembler/assembler.h"
#include "firmware/elf/elf_reader.h"
#include "firmware/sdk/c_compiler.h"
#include "support/input_error.h"
#include "support/input_file.h"
#include "support/spelling.h"

namespace tpuvp {

std::string BuildElf(const std::string& path, const Defines& defines) {
  const std::string extension = LowerCase(std::filesystem::path(path).extension().string());
  if (extension == ".s" || extension == ".asm") {
    return Assemble(ReadInputText(path, kMaxAssemblyBytes), path, defines);
  }

  if (extension == ".c") return CompileC(path, defines);

  std::string bytes = ReadInputFile(path, kMaxElfBytes);
  // Linkers' output has any name, such as a.out.
  if (extension != ".elf" && bytes.compare(0, 4, "\177ELF") != 0) {
    throw InputError(
        path,
        "is not a program; expected assembly (.s), C (.c) or an ELF; run and compile "
        "also take StableHLO text (.mlir), layer tables (.csv) and transformers (.json)");
  }
  if (!defines.empty()) throw InputError(path, "is already built, so it takes no defines");
  return bytes;
}

}  // namespace tpuvp
