#include "firmware/compiler/frontends/transformer/config/config_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/frontends/transformer/config/families.h"
#include "support/input_error.h"
#include "support/input_file.h"
#include "support/spelling.h"

namespace tpuvp::compiler::transformer {
namespace {

constexpr uint64_t kMaxFileBytes = 1 << 20;
constexpr size_t kMaxKeys = 4096;
constexpr int64_t kFormat = 1;
// A multimodal model's file has these beside its text_config.
constexpr std::string_view kOuterKeys[] = {"tie_word_embeddings", "quantization_config",
                                           "quantization", "is_encoder_decoder", "is_causal"};

void MarkAsImplied(JsonValue& value) {
  value.line = JsonValue::kImplied;
  for (JsonValue& item : value.items) MarkAsImplied(item);
}

JsonValue Implied(std::string_view members) {
  JsonValue object = ParseJsonObject(fmt::format("{{{}}}", members), "a family");
  MarkAsImplied(object);
  return object;
}

JsonValue WithCommonKeys(std::string_view members) {
  JsonValue object = Implied(members);
  for (JsonValue& item : Implied(CommonKeys()).items) {
    if (!object.Member(item.key)) object.items.push_back(std::move(item));
  }
  return object;
}

bool SomeFamilyReads(const std::string& key) {
  const auto has_key = [quoted = '"' + key + "\":"](std::string_view members) {
    return members.find(quoted) != members.npos;
  };
  return has_key(OwnFormatKeys()) ||
         std::any_of(Families().begin(), Families().end(),
                     [&](const Family& family) { return has_key(family.keys); });
}

const Family& FamilyNamed(const JsonKeys& keys, std::string type) {
  type.resize(std::min(type.size(), type.rfind("_text")));
  std::vector<std::string_view> types;
  for (const Family& family : Families()) {
    if (family.type == type) return family;
    types.push_back(family.type);
  }
  keys.Fail("model_type",
            fmt::format("is '{}', which is not modelled; expected {}", type, Alternatives(types)));
}

}  // namespace

ConfigFile::ConfigFile(const std::string& path) : path_(path) {
  const JsonValue document = ParseJsonObject(ReadInputText(path, kMaxFileBytes), path);
  const JsonKeys outer(path, {&document});
  const JsonValue& text = outer.Object("text_config") ? *outer.Find("text_config") : document;
  if (text.items.size() > kMaxKeys) {
    throw InputError(path, text.line, fmt::format("a model has at most {} keys", kMaxKeys));
  }
  const JsonKeys both = outer.Under(text);
  given_.line = text.line;
  if (const std::optional<std::string> type = both.Text("model_type")) {
    const Family& family = FamilyNamed(both, *type);
    type_ = family.type;
    features_ = Implied(family.features);
    defaults_ = WithCommonKeys(family.keys);
    modules_ = Implied(family.modules);
  } else if (const auto format = both.Whole("format", 1, INT32_MAX); format > kFormat) {
    both.Fail("format", fmt::format("is {}, but this tpuvp reads format {}; it needs a later tpuvp",
                                    *format, kFormat));
  } else {
    defaults_ = WithCommonKeys(OwnFormatKeys());
  }

  std::vector<std::string_view> known = {"model_type", "text_config"};
  for (const JsonValue& item : defaults_.items) known.push_back(item.key);
  const auto outer_key = [&](const std::string& key) {
    const bool is_outer = std::count(std::begin(kOuterKeys), std::end(kOuterKeys), key) != 0;
    return &text != &document && is_outer ? outer.Find(key) : nullptr;
  };
  for (const JsonValue& item : text.items) {
    const std::string key = LowerCase(item.key);
    if (std::count(known.begin(), known.end(), key) == 0 && type_.empty()) {
      throw InputError(path, item.line,
                       SomeFamilyReads(key)
                           ? fmt::format("'{}' needs a 'model_type' that has it", item.key)
                           : fmt::format("'{}' is unknown{}", item.key, DidYouMean(key, known)));
    }
    if (!SomeFamilyReads(key)) RefuseNearMiss(path, text, item, known);
    if (!outer_key(key)) Take(item);
  }
  for (const std::string_view key : kOuterKeys) {
    if (const JsonValue* item = outer_key(std::string(key))) Take(*item);
  }
  NoteTowers(document);
}

void ConfigFile::Take(const JsonValue& item) {
  const std::string key = LowerCase(item.key);
  const JsonValue* usual = defaults_.Member(key);
  if (usual && !features_.Member(key)) {
    // A null is Python's None, which for these stands for the family's own.
    const bool asks_for_default =
        item.kind == JsonValue::Kind::kNull && usual->kind == JsonValue::Kind::kObject;
    if (!asks_for_default) given_.items.push_back(item);
  } else if (item.IsSet() && SomeFamilyReads(key) && key != "hidden_act") {
    notices_.push_back(
        fmt::format("'{}' has no effect on a {} model, here or in transformers", key, type_));
  }
}

void ConfigFile::NoteTowers(const JsonValue& document) {
  const JsonKeys keys(path_, {&document});
  // Gemma 3 and Llama 4 have a vision tower even where the file does not describe it.
  if (keys.Find("vision_config") ||
      (keys.Find("text_config") && !document.Member("vision_config"))) {
    notices_.emplace_back("only the text model is built: the vision tower is left out");
  }
  if (keys.Find("audio_config")) notices_.emplace_back("the audio tower is left out");
}

std::map<std::string, std::string> ConfigFile::CheckpointModules() const {
  std::map<std::string, std::string> modules;
  for (const JsonValue& item : Implied(UsualModules()).items) modules[item.key] = item.text;
  for (const JsonValue& item : modules_.items) modules[item.key] = item.text;
  return modules;
}

void ConfigFile::RefuseUnread() const {
  if (!type_.empty()) return;
  const JsonKeys own = keys();
  for (const char* key : {"format", "quantization_config", "quantization"}) own.Find(key);
  own.Text("description");
  own.RefuseUnread(given_);
}

}  // namespace tpuvp::compiler::transformer
