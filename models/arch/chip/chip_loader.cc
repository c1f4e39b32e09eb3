#include "models/arch/chip/chip_loader.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "models/arch/chip/chip_values.h"
#include "models/arch/chip/key.h"
#include "models/arch/chip/schedules.h"
#include "support/embedded_file.h"
#include "support/input_file.h"
#include "support/spelling.h"
#include "support/toml_input.h"

namespace tpuvp {

std::vector<EmbeddedFile> ShippedChipFiles();

namespace {

namespace fs = std::filesystem;

constexpr int kChipFormat = 1;
constexpr uint64_t kMaxChipFileBytes = 1 << 20;
constexpr int kMaxExtendsDepth = 16;
// Holds what the shipped chips share, and is not a whole chip.
constexpr std::string_view kBaseFile = "base.toml";

std::string Trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r");
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(" \t\r") + 1 - first));
}

// Each Store gives false if the value does not suit the key; Expectation then says what would.
bool Store(const toml::node& node, const Key::Integer& key) {
  const auto value = node.is_number() ? node.value<int64_t>() : std::nullopt;
  *key.field = value.value_or(0);
  return value && *value >= key.min && *value <= key.max &&
         (key.choices.empty() || std::count(key.choices.begin(), key.choices.end(), *value) != 0);
}

bool Store(const toml::node& node, const Key::Real& key) {
  const auto value = node.value<double>();
  *key.field = value.value_or(0);
  return value && *value >= key.min && *value <= key.max;
}

bool Store(const toml::node& node, const Key::Flag& key) {
  *key.field = node.value_or(false);
  return node.is_boolean();
}

bool Store(const toml::node& node, const Key::Text& key) {
  *key.field = node.value_or(std::string());
  if (key.choices.empty()) return node.is_string();
  *key.field = LowerCase(*key.field);
  return std::find(key.choices.begin(), key.choices.end(), *key.field) != key.choices.end();
}

std::string Expectation(const Key::Integer& key) {
  if (!key.choices.empty()) return fmt::format("one of {}", fmt::join(key.choices, ", "));
  return fmt::format("a whole number from {} to {}", key.min, key.max);
}
std::string Expectation(const Key::Real& key) {
  return fmt::format("a number from {} to {}", key.min, key.max);
}
std::string Expectation(const Key::Flag&) { return "true or false"; }
std::string Expectation(const Key::Text& key) {
  return key.choices.empty() ? "text" : Alternatives(key.choices);
}

const Key& FindKey(const std::vector<Key>& keys, std::string_view name, const std::string& place) {
  const std::string lower = LowerCase(name);
  std::vector<std::string_view> names;
  for (const Key& key : keys) {
    if (key.name == lower) return key;
    names.push_back(key.name);
  }
  const std::string hint = DidYouMean(name, names);
  throw InputError(place, fmt::format("unknown key '{}'{}", name,
                                      hint.empty() ? "; `tpuvp chips v5e` shows all keys" : hint));
}

void Assign(const Key& key, const toml::node& node, const std::string& place) {
  std::visit(
      [&](const auto& bound) {
        if (Store(node, bound)) return;
        throw InputError(
            place, fmt::format("{} must be {}, not {}", key.name, Expectation(bound), Quote(node)));
      },
      key.value);
}

// So that a chip means the same file wherever it is saved or used.
void AnchorRtl(const fs::path& folder, MxuConfig& mxu) {
  if (!mxu.rtl.empty()) mxu.rtl = fs::absolute(folder / mxu.rtl);
}

// A setting's text is a TOML value, except that text needs no quotes.
toml::table ParseValue(const Key& key, const std::string& text) {
  const bool is_text = std::holds_alternative<Key::Text>(key.value);
  try {
    toml::table parsed =
        ParseToml("value = " + (is_text ? text : LowerCase(text)), "", kChipFormat);
    if (parsed.size() == 1 && is_text == parsed["value"].is_string()) return parsed;
  } catch (const InputError&) {
    // So it is text, which Assign refuses if the key holds something else.
  }
  return toml::table{{"value", text}};
}

std::string TextOf(const toml::node& node, std::string_view name) {
  if (node.is_string()) return node.as_string()->get();
  throw InputError(PlaceOf(node), fmt::format("{} must be text, not {}", name, Quote(node)));
}

std::string TomlText(const std::string& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return stream.str();
}

struct ChipSource {
  std::string file;
  std::string text;

  std::string CommentAfter(const toml::node& node) const {
    std::istringstream lines(text);
    std::string line;
    for (uint32_t i = 0; i < node.source().end.line; ++i) std::getline(lines, line);
    const size_t mark = line.find('#', node.source().end.column - 1);
    return mark == std::string::npos ? "" : Trim(line.substr(mark + 1));
  }
};

ChipSource Open(const std::string& name_or_file, const fs::path& folder, const std::string& place) {
  if (IsChipFile(name_or_file)) {
    const std::string file = folder / name_or_file;
    return {file, ReadInputText(file, kMaxChipFileBytes)};
  }
  for (const EmbeddedFile& file : ShippedChipFiles()) {
    if (file.name == LowerCase(name_or_file) + ".toml") {
      return {std::string(file.name), std::string(file.text)};
    }
  }
  const std::vector<std::string> chips = ShippedChips();
  throw InputError(place, fmt::format("unknown chip '{}'; choose {}, or give a FILE.toml",
                                      name_or_file, Alternatives({chips.begin(), chips.end()})));
}

constexpr std::string_view kFromSchedule = "from the schedule";

// A file or a list of settings that names another schedule drops the overrides that it inherits,
// which were meant for the one before.
template <typename Keys>
void DropInheritedRules(ResolvedChip& chip, const std::string& schedule_before,
                        const Keys& own_keys) {
  const std::string& schedule = chip.config.compiler.schedule;
  if (schedule == schedule_before || (schedule_before.empty() && schedule == kXlaSchedule)) return;
  for (const ScheduleRule& rule : kScheduleRules) {
    if (own_keys.count(rule.key) == 0) chip.provenance.erase(std::string(rule.key));
  }
}

class ChipReader {
 public:
  explicit ChipReader(ResolvedChip& chip) : chip_(chip), keys_(KeysOf(chip.config)) {}

  void Read(const ChipSource& source, int depth) {
    const toml::table top = ParseToml(source.text, source.file, kChipFormat);
    if (const toml::node* parent = top.get("extends")) {
      if (depth == kMaxExtendsDepth) {
        throw InputError(PlaceOf(*parent),
                         fmt::format("extends goes in a circle, or over {} files deep", depth));
      }
      if (IsReportFile(TextOf(*parent, "extends"))) {
        throw InputError(
            PlaceOf(*parent),
            "extends takes no report; `tpuvp chips REPORT.json` prints its chip as a file");
      }
      const fs::path folder = fs::path(source.file).parent_path();
      Read(Open(TextOf(*parent, "extends"), folder, PlaceOf(*parent)), depth + 1);
    }
    chip_.config.name = fs::path(source.file).stem();
    chip_.description.clear();
    keys_of_this_file_.clear();
    const std::string inherited_schedule = chip_.config.compiler.schedule;
    for (const auto& [name, node] : top) {
      if (name == "name") {
        chip_.config.name = TextOf(node, name);
        if (chip_.config.name.empty()) throw InputError(PlaceOf(node), "name is empty");
      } else if (name == "description") {
        chip_.description = TextOf(node, name);
      } else if (name != "extends") {
        ReadKeys(source, std::string(name.str()), node);
      }
    }
    DropInheritedRules(chip_, inherited_schedule, keys_of_this_file_);
  }

 private:
  bool IsTable(std::string_view name) const {
    return std::any_of(keys_.begin(), keys_.end(),
                       [prefix = LowerCase(name) + '.'](const Key& key) {
                         return key.name.rfind(prefix, 0) == 0;
                       });
  }

  void ReadKeys(const ChipSource& source, const std::string& name, const toml::node& node) {
    if (const toml::table* table = node.as_table(); table && (!table->empty() || IsTable(name))) {
      for (const auto& [inner, value] : *table) {
        ReadKeys(source, name + '.' + std::string(inner.str()), value);
      }
      return;
    }
    const std::string hint = DidYouMean(name, {"extends", "name", "description", "format"});
    if (name.find('.') == std::string::npos && !hint.empty()) {
      throw InputError(PlaceOf(node), fmt::format("unknown key '{}'{}", name, hint));
    }
    const Key& key = FindKey(keys_, name, PlaceOf(node));
    if (!keys_of_this_file_.insert(key.name).second) {
      throw InputError(PlaceOf(node), fmt::format("{} is given twice", key.name));
    }
    Assign(key, node, PlaceOf(node));
    AnchorRtl(fs::path(source.file).parent_path(), chip_.config.mxu);
    chip_.provenance[std::string(key.name)] = source.CommentAfter(node);
  }

  ResolvedChip& chip_;
  std::vector<Key> keys_;
  std::set<std::string_view> keys_of_this_file_;
};

void ApplyAll(const std::vector<Setting>& settings, ResolvedChip& chip) {
  const std::string schedule_before = chip.config.compiler.schedule;
  std::set<std::string, std::less<>> keys;
  for (const Setting& setting : settings) {
    Apply(setting, chip.config);
    chip.provenance[*keys.insert(LowerCase(setting.key)).first] = "set by " + setting.place;
  }
  DropInheritedRules(chip, schedule_before, keys);
}

void Complete(ResolvedChip& chip, const std::vector<Setting>& settings, const std::string& file) {
  ApplyAll(settings, chip);
  for (const ScheduleRule& rule : kScheduleRules) {
    if (!chip.provenance.emplace(rule.key, kFromSchedule).second) continue;
    const std::string_view value =
        chip.config.compiler.schedule == kBestSchedule ? rule.best : rule.xla;
    Apply({std::string(rule.key), std::string(value), file}, chip.config);
  }
  FillAbsentKeys(KeysOf(chip.config), chip.provenance, file);
  const std::string objection = ObjectionTo(chip.config.mxu);
  if (!objection.empty()) {
    throw InputError(settings.empty() ? file : settings.back().place, objection);
  }
}

}  // namespace

Setting ParseSetting(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw InputError("--set", fmt::format("expected KEY=VALUE, not '{}'", text));
  }
  return {Trim(text.substr(0, equals)), Trim(text.substr(equals + 1)), "--set"};
}

std::vector<std::string> ShippedChips() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : ShippedChipFiles()) {
    if (file.name != kBaseFile) names.push_back(fs::path(file.name).stem());
  }
  return names;
}

bool IsChipFile(std::string_view name_or_file) {
  return name_or_file.find_first_of("./") != std::string_view::npos;
}

bool IsReportFile(std::string_view name_or_file) {
  return LowerCase(fs::path(name_or_file).extension().string()) == ".json";
}

ResolvedChip ResolveChip(const std::string& name_or_file, const std::vector<Setting>& settings,
                         const std::string& place) {
  ResolvedChip chip;
  const ChipSource source = Open(name_or_file, "", place);
  ChipReader(chip).Read(source, 0);
  Complete(chip, settings, source.file);
  return chip;
}

ResolvedChip ResolveStoredChip(const std::string& file, const std::vector<Setting>& stored,
                               const std::vector<Setting>& settings) {
  ResolvedChip chip;
  ApplyAll(stored, chip);
  Complete(chip, settings, file);
  return chip;
}

void FillAbsentKeys(const std::vector<Key>& keys, Provenance& given, const std::string& file) {
  for (const Key& key : keys) {
    if (given.count(key.name) != 0) continue;
    if (!key.if_absent) {
      const std::string advice = fmt::format(
          "; give it, or start from a shipped chip with a first line such as extends = \"{}\"",
          kDefaultChip);
      throw InputError(file,
                       fmt::format("{} is missing{}", key.name, IsReportFile(file) ? "" : advice));
    }
    Assign(key, *ParseValue(key, std::string(*key.if_absent)).get("value"), file);
    given.emplace(key.name, "not given, so as before this key existed");
  }
}

ChipConfig LoadChip(const std::string& name_or_file, const std::vector<std::string>& settings) {
  std::vector<Setting> parsed(settings.size());
  std::transform(settings.begin(), settings.end(), parsed.begin(), ParseSetting);
  return ResolveChip(name_or_file, parsed).config;
}

void Apply(const Setting& setting, ChipConfig& chip) {
  const std::vector<Key> keys = KeysOf(chip);
  const Key& key = FindKey(keys, setting.key, setting.place);
  Assign(key, *ParseValue(key, setting.value).get("value"), setting.place);
  AnchorRtl("", chip.mxu);
}

std::string ChipFileText(const ResolvedChip& chip) {
  std::string text = fmt::format("format = {}\nname = {}\ndescription = {}\n", kChipFormat,
                                 TomlText(chip.config.name), TomlText(chip.description));
  std::string_view table;
  for (const ChipValue& row : ValuesOf(chip.config)) {
    if (row.table() != table) text += fmt::format("\n[{}]\n", table = row.table());
    const bool is_text = std::holds_alternative<std::string>(row.value);
    const auto comment = chip.provenance.find(row.key);
    // Written out, it would override whatever schedule the file comes to name.
    const bool is_implied = comment != chip.provenance.end() && comment->second == kFromSchedule;
    text += fmt::format("# {}\n{}{} = {}", row.description, is_implied ? "# " : "", row.name(),
                        is_text ? TomlText(row.ToText()) : row.ToText());
    const bool has_comment = comment != chip.provenance.end() && !comment->second.empty();
    text += has_comment ? fmt::format("  # {}\n", comment->second) : "\n";
  }
  return text;
}

}  // namespace tpuvp
