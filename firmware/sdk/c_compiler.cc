#include "firmware/sdk/c_compiler.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <optional>

#include "firmware/elf/elf_reader.h"
#include "support/external_tool.h"
#include "support/input_error.h"
#include "support/input_file.h"
#include "support/spelling.h"
#include "support/with_place.h"

namespace tpuvp {
namespace {

using Command = std::vector<std::string>;

constexpr char kCompiler[] = "riscv64-unknown-elf-gcc";
constexpr char kPackages[] = "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf";
constexpr uint64_t kMaxSourceBytes = 64 << 20;

enum class Language : uint8_t { kC, kCxx, kAssembly };

std::optional<Language> LanguageOf(const std::string& path) {
  const std::string extension = LowerCase(std::filesystem::path(path).extension().string());
  if (extension == ".c") return Language::kC;
  if (extension == ".cc" || extension == ".cpp" || extension == ".cxx") return Language::kCxx;
  if (extension == ".s") return Language::kAssembly;
  return std::nullopt;
}

Command FlagsFor(const std::string& path, const std::string& sdk) {
  const std::optional<Language> language = LanguageOf(path);
  if (!language)
    throw InputError(path, "cannot be linked with other files; expected .c, .cc, .cpp or .S");
  if (language == Language::kCxx) return {"-xc++", "@" + sdk + "/g++.flags"};
  if (language == Language::kAssembly) return {"-xassembler-with-cpp"};
  return {"-xc", "-std=gnu17", "-Werror=implicit-function-declaration", "-Werror=int-conversion"};
}

void RunCompiler(Command command, const std::string& source, const char* failure) {
  if (isatty(STDERR_FILENO) != 0) command.emplace_back("-fdiagnostics-color=always");
  const ToolResult result = WithPlace(source, [&] { return RunTool(command, ".", kPackages); });
  if (!result.succeeded() && result.err.find("picolibc.specs") != std::string::npos) {
    throw InputError(source,
                     "needs picolibc, the C library; on Debian, install the package "
                     "picolibc-riscv64-unknown-elf");
  }
  std::cerr << result.err;
  if (!result.succeeded()) throw InputError(source, failure);
}

}  // namespace

bool IsCSource(const std::string& path) {
  return LanguageOf(path).value_or(Language::kAssembly) != Language::kAssembly;
}

std::string CompileC(const std::vector<std::string>& paths, const Defines& defines,
                     const std::string& sdk_folder) {
  const TemporaryFolder folder;
  const std::string& sdk = folder.path();
  WriteSdk(sdk);

  // Without the map, the temporary folder's name would make each ELF differ.
  const Command common = {kCompiler, "@" + sdk + "/gcc.flags", "-I" + sdk,
                          "-ffile-prefix-map=" + sdk + "=" + kNominalSdkFolder,
                          "-fdebug-prefix-map=" + sdk + "=" + sdk_folder};
  Command link = common;
  // The defines are for the user's files alone, so each is compiled by itself.
  for (const std::string& path : paths) {
    Command compile = common;
    for (std::string& flag : FlagsFor(path, sdk)) compile.push_back(std::move(flag));
    ReadInputText(path, kMaxSourceBytes);  // For the usual message if it cannot be read.
    for (const auto& [name, value] : defines) compile.push_back("-D" + name + "=" + value);
    const bool looks_like_option = path.find_first_of("-@") == 0;
    link.push_back(fmt::format("{}/{}.o", sdk, link.size() - common.size()));
    compile.insert(compile.end(),
                   {"-c", looks_like_option ? "./" + path : path, "-o", link.back()});
    RunCompiler(compile, path, "does not compile");
  }
  const std::string elf = sdk + "/program.elf";
  link.insert(link.end(), {"-T", sdk + "/tpu.ld", sdk + "/tpu_runtime.c", "-o", elf});
  RunCompiler(link, fmt::format("{}", fmt::join(paths, " ")), "does not link");
  return ReadInputFile(elf, kMaxElfBytes);
}

}  // namespace tpuvp
