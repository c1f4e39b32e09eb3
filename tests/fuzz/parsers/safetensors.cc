#include "platform/run/tensors/safetensors.h"

#include <fmt/core.h>

#include "tests/fuzz/parsers/fuzz_target.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

// Lists a checkpoint's tensors and reads them. An input that starts with '{' is a header, which
// gets its right length and some data, or else hardly any mutation would get past that length.
// After a line feed may come the folder's index.
class SafetensorsTarget : public FuzzTarget {
 public:
  Texts Seeds() const override {
    constexpr std::pair<const char*, int> kTypes[] = {
        {"F32", 4}, {"BF16", 2}, {"F16", 2}, {"F8_E4M3", 1}, {"F8_E5M2", 1}, {"I8", 1}, {"U8", 1}};
    Texts seeds;
    for (const auto& [type, bytes] : kTypes) {
      seeds.push_back(fmt::format(
          R"({{"__metadata__":{{"format":"pt"}},"w":{{"dtype":"{}","shape":[2,3],)"
          R"("data_offsets":[4,{}]}},"s":{{"dtype":"F32","shape":[],"data_offsets":[0,4]}}}})",
          type, 4 + 6 * bytes));
    }
    seeds.push_back(FileOf(seeds.front()));
    seeds.push_back(seeds.front() + "\n" + R"({"weight_map":{"w":"model.safetensors"}})");
    return seeds;
  }

  Texts Words() const override {
    return WordsOf(
        R"("dtype": "shape": "data_offsets": "weight_map": "__metadata__": "I64" "BOOL" null true )"
        R"([] {} 0, -1 1e3 4294967296, 9223372036854775807 18446744073709551615 \u0000 ../)");
  }

  void Run(std::string_view input) override {
    std::filesystem::remove(folder_.path() / kIndex);
    const bool is_header = input.substr(0, 1) == "{";
    const size_t end = is_header ? input.find('\n') : input.npos;
    if (end != input.npos) folder_.Write(kIndex, input.substr(end + 1));
    folder_.Write("model.safetensors", is_header ? FileOf(input.substr(0, end)) : input);
    for (const auto& [name, tensor] : ListSafetensors(folder_.path())) {
      tensor.Read(0, ElementCount(tensor.shape));
    }
  }

 private:
  static constexpr char kIndex[] = "model.safetensors.index.json";

  static std::string FileOf(std::string_view header) {
    const uint64_t length = header.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) +
           std::string(header) + std::string(256, 0x3c);
  }

  ScratchFolder folder_;
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<SafetensorsTarget>(); }

}  // namespace tpuvp
