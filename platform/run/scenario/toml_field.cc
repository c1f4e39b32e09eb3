#include "platform/run/scenario/toml_field.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "support/spelling.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSettings = 1000;  // Several times the keys that a chip has.

void ReadSettings(const TomlField& table, const std::string& prefix,
                  std::vector<Setting>& settings) {
  for (const auto& [key, value] : table.AsTable()) {
    const TomlField field = table.Child(key, value);
    const std::string name = prefix + std::string(key.str());
    const auto is_same = [&](const Setting& other) {
      return LowerCase(other.key) == LowerCase(name);
    };
    if (value.is_table()) {
      ReadSettings(field, name + '.', settings);
    } else if (std::any_of(settings.begin(), settings.end(), is_same)) {
      throw InputError(field.place(), field.name + " is given twice");
    } else if (settings.size() == kMaxSettings) {
      throw InputError(field.place(), fmt::format("set has over {} keys", kMaxSettings));
    } else if (LowerCase(name) == "mxu.rtl" && !field.AsText().empty()) {
      settings.push_back({name, field.AsPath(), field.place()});
    } else {
      settings.push_back({name, field.AsOptionText(), field.place()});
    }
  }
}

}  // namespace

std::string TomlField::place() const { return PlaceOf(node); }

void TomlField::Refuse(std::string_view expectation) const {
  throw InputError(place(), fmt::format("{} must be {}, not {}", name, expectation, Quote(node)));
}

const toml::table& TomlField::AsTable() const {
  if (!node.is_table()) Refuse("a table");
  return *node.as_table();
}

TomlField TomlField::Child(std::string_view key, const toml::node& value) const {
  return {value, name.empty() ? std::string(key) : fmt::format("{}.{}", name, key)};
}

std::optional<TomlField> TomlField::Find(std::string_view key) const {
  const toml::node* value = AsTable().get(key);
  return value == nullptr ? std::nullopt : std::optional(Child(key, *value));
}

TomlField TomlField::Require(std::string_view key) const {
  if (const auto field = Find(key)) return *field;
  throw InputError(place(), Child(key, node).name + " is missing");
}

void TomlField::AllowOnly(const std::vector<std::string_view>& keys) const {
  for (const auto& [key, value] : AsTable()) {
    if (std::find(keys.begin(), keys.end(), key.str()) != keys.end()) continue;
    const std::string hint = DidYouMean(key, keys);
    throw InputError(PlaceOf(value),
                     fmt::format("unknown key '{}'{}", Child(key, value).name,
                                 hint.empty() ? "; expected " + Alternatives(keys) : hint));
  }
}

std::string TomlField::AsText() const {
  if (!node.is_string()) Refuse("text in quotes");
  return node.as_string()->get();
}

PlacedText TomlField::AsPlacedText() const { return {AsText(), place()}; }

std::string TomlField::AsPath() const {
  if (AsText().empty()) Refuse("the name of a file");
  return (fs::path(*node.source().path).parent_path() / AsText()).lexically_normal();
}

std::vector<std::string> TomlField::AsPaths() const {
  if (!node.is_array()) return {AsPath()};
  std::vector<std::string> paths;
  for (const toml::node& item : *node.as_array()) paths.push_back(TomlField{item, name}.AsPath());
  if (paths.empty()) Refuse("the name of a file");
  return paths;
}

std::vector<std::string> TomlField::AsNames() const {
  if (!node.is_array()) return {AsText()};
  std::vector<std::string> names;
  for (const toml::node& item : *node.as_array()) names.push_back(TomlField{item, name}.AsText());
  return names;
}

bool TomlField::AsFlag() const {
  if (!node.is_boolean()) Refuse("true or false");
  return node.as_boolean()->get();
}

Number TomlField::AsNumber() const {
  if (node.is_integer()) return node.as_integer()->get();
  if (!node.is_floating_point()) Refuse("a number");
  return node.as_floating_point()->get();
}

double TomlField::AsReal(double min, double max) const {
  const Number value = AsNumber();
  if (!(value >= min && value <= max)) Refuse(fmt::format("a number from {} to {}", min, max));
  return value;
}

int64_t TomlField::AsInteger(int64_t min, int64_t max) const {
  const Number value = AsNumber();
  if (!(value >= min && value <= max) || value != std::floor(value)) {
    Refuse(fmt::format("a whole number from {} to {}", min, max));
  }
  return value;
}

std::string TomlField::AsOptionText() const {
  if (node.is_string()) return AsText();
  if (!node.is_number() && !node.is_boolean()) Refuse("a number, true, false or text");
  return Quote(node);
}

void ReadTarget(const TomlField& top, Scenario& scenario) {
  if (const auto chip = top.Find("chip")) {
    scenario.chip = {IsChipFile(chip->AsText()) ? chip->AsPath() : chip->AsText(), chip->place()};
  }
  if (const auto topology = top.Find("topology")) scenario.topology = topology->AsPlacedText();
  if (const auto settings = top.Find("set")) ReadSettings(*settings, "", scenario.settings);
}

void ReadDefines(const TomlField& table, Defines& defines) {
  const std::optional<TomlField> given = table.Find("defines");
  if (!given) return;
  const auto is_given = [&](const auto& define) { return given->AsTable().contains(define.first); };
  defines.erase(std::remove_if(defines.begin(), defines.end(), is_given), defines.end());
  for (const auto& [name, value] : given->AsTable()) {
    const TomlField field = given->Child(name, value);
    defines.emplace_back(
        name.str(), value.is_boolean() ? std::to_string(field.AsFlag()) : field.AsOptionText());
  }
}

void ReadBounds(const TomlField& table, const std::string& prefix,
                std::vector<ReportBound>& bounds) {
  for (const auto& [key, value] : table.AsTable()) {
    const TomlField field = table.Child(key, value);
    const std::string path = prefix + std::string(key.str());
    if (field.AsTable().is_homogeneous(toml::node_type::table)) {
      ReadBounds(field, path + '.', bounds);
      continue;
    }
    field.AllowOnly({"min", "max"});
    if (field.AsTable().empty()) throw InputError(field.place(), path + " needs a min or a max");
    ReportBound& bound = bounds.emplace_back(ReportBound{path, field.place()});
    if (const auto min = field.Find("min")) bound.min = min->AsReal(-1e30, 1e30);
    if (const auto max = field.Find("max")) bound.max = max->AsReal(-1e30, 1e30);
    if (bound.max && bound.min > bound.max)
      throw InputError(field.place(), path + " has a min above its max");
  }
}

}  // namespace tpuvp
