#include "firmware/sdk/c_compiler.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "firmware/elf/elf_reader.h"
#include "firmware/sdk/isa_header.h"
#include "support/embedded_file.h"
#include "support/external_tool.h"
#include "support/input_error.h"
#include "support/input_file.h"
#include "support/with_place.h"

namespace tpuvp {

std::vector<EmbeddedFile> SdkFiles();  // Of target/, built in by CMake.

namespace {

namespace fs = std::filesystem;

constexpr char kCompiler[] = "riscv64-unknown-elf-gcc";
constexpr uint64_t kMaxSourceBytes = 64 << 20;

void WriteFile(const fs::path& path, std::string_view text) {
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw InputError(path.string(), "cannot write it: " + std::generic_category().message(errno));
  }
}

void RunCompiler(std::vector<std::string> command, const std::string& source) {
  if (isatty(STDERR_FILENO) != 0) command.emplace_back("-fdiagnostics-color=always");
  const ToolResult result =
      WithPlace(source, [&] { return RunTool(command, ".", "gcc-riscv64-unknown-elf"); });
  std::cerr << result.err;
  if (!result.succeeded()) throw InputError(source, "does not compile");
}

}  // namespace

void WriteSdk(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError(folder, "cannot make it: " + error.message());
  for (const auto& [name, text] : SdkFiles()) WriteFile(fs::path(folder) / name, text);
  WriteFile(fs::path(folder) / "tpu_isa.h", IsaHeader());
}

std::string CompileC(const std::string& path, const Defines& defines) {
  ReadInputText(path, kMaxSourceBytes);  // For the usual message if it cannot be read.
  const TemporaryFolder folder;
  const std::string& sdk = folder.path();
  const std::string elf = sdk + "/program.elf";
  const std::string object = sdk + "/program.o";
  WriteSdk(sdk);

  // Without the map, the temporary folder's name would make each ELF differ.
  const std::vector<std::string> common = {kCompiler, "@" + sdk + "/gcc.flags", "-I" + sdk,
                                           "-ffile-prefix-map=" + sdk + "=/tpuvp-sdk"};

  // The defines are for the user's file alone, so it is compiled first and by itself.
  std::vector<std::string> compile = common;
  for (const auto& [name, value] : defines) compile.push_back("-D" + name + "=" + value);
  const bool looks_like_option = path.find_first_of("-@") == 0;
  compile.insert(compile.end(),
                 {"-c", "-xc", looks_like_option ? "./" + path : path, "-o", object});
  RunCompiler(compile, path);

  std::vector<std::string> link = common;
  link.insert(link.end(), {"-T", sdk + "/tpu.ld", object, sdk + "/tpu_runtime.c",
                           sdk + "/tpu_printf.c", "-lgcc", "-o", elf});
  RunCompiler(link, path);
  return ReadInputFile(elf, kMaxElfBytes);
}

}  // namespace tpuvp
