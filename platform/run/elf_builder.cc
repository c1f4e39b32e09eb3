#include "platform/run/elf_builder.h"

#include <filesystem>
#include <sstream>

#include "firmware/assembler/assembler.h"
#include "firmware/elf/elf_reader.h"
#include "firmware/sdk/c_compiler.h"
#include "support/input_error.h"
#include "support/input_file.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

// A .S file may be for either assembler. Only GCC's has the preprocessor and calls main.
bool IsForGcc(const std::string& path, const std::string& text) {
  if (std::filesystem::path(path).extension() != ".S") return false;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::string first;
    std::string second;
    std::istringstream(line) >> first >> second;
    if (first == "#include" || first == "#define") return true;
    if ((first == ".globl" || first == ".global") && second == "main") {
      return text.find("_start") == std::string::npos;
    }
  }
  return false;
}

}  // namespace

std::string BuildElf(const std::string& path, const Defines& defines,
                     const std::vector<std::string>& more_sources, const std::string& sdk_folder) {
  std::vector<std::string> sources = more_sources;
  sources.insert(sources.begin(), path);
  if (IsCSource(path) || !more_sources.empty()) return CompileC(sources, defines, sdk_folder);

  const std::string extension = LowerCase(std::filesystem::path(path).extension().string());
  if (extension == ".s" || extension == ".asm") {
    const std::string text = ReadInputText(path, kMaxAssemblyBytes);
    return IsForGcc(path, text) ? CompileC(sources, defines, sdk_folder)
                                : Assemble(text, path, defines);
  }

  std::string bytes = ReadInputFile(path, kMaxElfBytes);
  // Linkers' output has any name, such as a.out.
  if (extension != ".elf" && bytes.compare(0, 4, "\177ELF") != 0) {
    throw InputError(
        path,
        "is not a program; expected assembly (.s), C (.c), C++ (.cc) or an ELF; run and compile "
        "also take StableHLO text (.mlir), ONNX (.onnx), layer tables (.csv) and transformers "
        "(.json)");
  }
  if (!defines.empty()) throw InputError(path, "is already built, so it takes no defines");
  return bytes;
}

}  // namespace tpuvp
