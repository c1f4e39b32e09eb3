#include "platform/analysis/waves/fst_converter.h"

#include <endian.h>

#include <fstream>
#include <string>

#include "support/external_tool.h"
#include "support/input_error.h"
#include "support/output_file.h"
#include "support/with_place.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

constexpr char kConverter[] = "vcd2fst";

// The converter ignores failed writes. An FST is a chain of blocks, each a type and a big-endian
// length that counts itself, and the last is the hierarchy.
bool IsWhole(const fs::path& fst) {
  constexpr int kHierarchyLz4 = 6;
  constexpr int kHierarchyLz4Twice = 7;
  std::ifstream file(fst, std::ios::binary | std::ios::ate);
  const auto size = static_cast<uint64_t>(file.tellg());
  int type = 0;
  for (uint64_t offset = 0, length = 0; offset < size; offset += 1 + length) {
    type = file.seekg(offset).get();
    file.read(reinterpret_cast<char*>(&length), sizeof length);
    length = be64toh(length);
    if (!file || length < sizeof length || length >= size - offset) return false;
  }
  return type == kHierarchyLz4 || type == kHierarchyLz4Twice;
}

}  // namespace

void RequireFstConverter() {
  WithPlace("--fst", [] { return RunTool({kConverter, "--help"}, ".", "gtkwave"); });
}

void ConvertToFst(const fs::path& vcd, const fs::path& fst) {
  const fs::path partial = fst.string() + std::string(OutputFile::kPartialSuffix);
  const ToolResult result =
      RunTool({kConverter, "-v", fs::absolute(vcd), "-f", fs::absolute(partial)});
  if (result.succeeded() && IsWhole(partial)) return fs::rename(partial, fst);
  fs::remove(partial);
  throw std::runtime_error(fst.string() + ": vcd2fst could not write it; is the disk full?");
}

}  // namespace tpuvp
