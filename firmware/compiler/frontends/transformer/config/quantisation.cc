#include "firmware/compiler/frontends/transformer/config/quantisation.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "firmware/compiler/frontends/transformer/config/json_input.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr int64_t kMaxGroup = 1 << 20;
constexpr int64_t kUsualInt4Group = 128;
constexpr int64_t kMxGroup = 32;
constexpr int64_t kBitsAndBytesGroup = 64;

Quantisation IntegersOf(const JsonKeys& keys, const char* bits_key) {
  const int64_t bits = keys.Required(bits_key, keys.Whole(bits_key, 1, 64));
  if (bits != 4 && bits != 8) keys.Fail(bits_key, fmt::format("is {}; expected 4 or 8", bits));
  return {bits == 4 ? WeightFormat::kInt4 : WeightFormat::kInt8,
          std::max<int64_t>(keys.Whole("group_size", -1, kMaxGroup).value_or(0), 0)};
}

// A block is [outputs, inputs].
int64_t InputsOfBlock(const JsonKeys& keys, const char* key) {
  const std::vector<double> block = keys.Numbers(key);
  if (block.empty()) return 0;
  if (block.size() != 2 || block[1] < 1 || block[1] > kMaxGroup)
    keys.Fail(key, "must be two sizes");
  return static_cast<int64_t>(block[1]);
}

Quantisation ReadFp8(const JsonKeys& keys) {
  return {WeightFormat::kFp8, InputsOfBlock(keys, "weight_block_size")};
}

Quantisation ReadMxfp4(const JsonKeys& /*keys*/) { return QuantisationOf(WeightFormat::kMxfp4); }

Quantisation ReadIntegers(const JsonKeys& keys) { return IntegersOf(keys, "bits"); }

Quantisation ReadBitsAndBytes(const JsonKeys& keys) {
  if (keys.Flag("load_in_4bit").value_or(false)) return {WeightFormat::kInt4, kBitsAndBytesGroup};
  return {WeightFormat::kInt8};
}

Quantisation ReadCompressedTensors(const JsonKeys& keys) {
  const JsonKeys groups = keys.Required("config_groups", keys.Object("config_groups"));
  const std::vector<JsonValue>& schemes = keys.Find("config_groups")->items;
  if (schemes.size() != 1) keys.Fail("config_groups", "is modelled only with one group");
  const JsonKeys scheme = groups.Under(schemes[0]);
  const JsonKeys weights = scheme.Required("weights", scheme.Object("weights"));
  Quantisation read = IntegersOf(weights, "num_bits");
  if (weights.Text("type") != "float") return read;
  if (read.format == WeightFormat::kInt8) {
    return {WeightFormat::kFp8, std::max(read.group, InputsOfBlock(weights, "block_structure"))};
  }
  if (read.group != kMxGroup) weights.Fail("group_size", "must be 32 for floats of 4 bits");
  return QuantisationOf(WeightFormat::kMxfp4);
}

// A name, a glob or a simple regular expression after "re:", as a glob for any part of a name.
std::string GlobOf(std::string_view entry) {
  const bool is_regex = entry.rfind("re:", 0) == 0;
  std::string glob = "*";
  for (const char letter : entry.substr(is_regex ? 3 : 0)) {
    if (is_regex && letter == '*' && glob.back() == '.') glob.pop_back();
    if (!is_regex || (letter != '\\' && letter != '^')) glob += letter;
  }
  if (is_regex && glob.back() == '$') return glob.substr(0, glob.size() - 1) + ".";
  return glob + (is_regex ? "*" : ".*");
}

}  // namespace

bool Quantisation::Covers(const std::string& module) const {
  const std::string name = "language_model." + module + ".";
  return format != WeightFormat::kPlain &&
         std::none_of(exempt.begin(), exempt.end(), [&](const std::string& glob) {
           return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
         });
}

Quantisation QuantisationOf(WeightFormat format) {
  if (format == WeightFormat::kInt4) return {format, kUsualInt4Group};
  return {format, format == WeightFormat::kMxfp4 ? kMxGroup : 0};
}

Quantisation ReadQuantisation(const JsonKeys& keys) {
  using Reader = Quantisation (*)(const JsonKeys&);
  constexpr std::pair<std::string_view, Reader> kMethods[] = {
      {"fp8", ReadFp8},
      {"fbgemm_fp8", ReadFp8},
      {"mxfp4", ReadMxfp4},
      {"gptq", ReadIntegers},
      {"awq", ReadIntegers},
      {"bitsandbytes", ReadBitsAndBytes},
      {"compressed-tensors", ReadCompressedTensors}};
  std::optional<JsonKeys> config = keys.Object("quantization_config");
  // MLX writes this one, and names no method.
  if (!config) config = keys.Object("quantization");
  if (!config) return {};
  const std::optional<std::string> method = config->Text("quant_method");
  Quantisation read =
      (method ? config->Choose("quant_method", *method, kMethods) : ReadIntegers)(*config);
  for (const char* key :
       {"modules_to_not_convert", "ignore", "ignored_layers", "llm_int8_skip_modules"}) {
    const JsonValue* modules = config->Find(key);
    for (size_t i = 0; modules && i < modules->items.size(); ++i) {
      read.exempt.push_back(GlobOf(modules->items[i].text));
    }
  }
  return read;
}

}  // namespace tpuvp::compiler::transformer
