#include "firmware/sdk/sdk_folder.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "firmware/sdk/cxx_headers.h"
#include "firmware/sdk/isa_header.h"
#include "support/embedded_file.h"
#include "support/input_error.h"

namespace tpuvp {

std::vector<EmbeddedFile> SdkFiles();  // Of target/, built in by CMake.

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIsaHeaderName = "tpu_isa.h";

void WriteFile(const fs::path& path, std::string_view text) {
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw InputError(path.string(), "cannot write it: " + std::generic_category().message(errno));
  }
}

}  // namespace

void WriteSdk(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError(folder, "cannot make it: " + error.message());
  for (const auto& [name, text] : SdkFiles()) WriteFile(fs::path(folder) / name, text);
  for (const auto& [name, text] : CxxHeaders()) WriteFile(fs::path(folder) / name, text);
  WriteFile(fs::path(folder) / kIsaHeaderName, IsaHeader());
}

bool IsSdkSource(std::string_view path) {
  const std::string name = fs::path(path).filename();
  const std::vector<EmbeddedFile> files = SdkFiles();
  return name == kIsaHeaderName || std::any_of(files.begin(), files.end(),
                                               [&](const auto& file) { return file.name == name; });
}

}  // namespace tpuvp
