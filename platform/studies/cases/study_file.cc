#include "platform/studies/cases/study_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "platform/run/scenario/toml_field.h"
#include "support/input_file.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMaxStudyBytes = 1 << 20;
constexpr size_t kMaxCases = 256;

std::string LabelOf(const toml::node& node) {
  if (node.is_string()) return node.as_string()->get();
  if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
  if (node.is_value()) return Quote(node);
  std::string label;
  if (node.is_array()) {
    for (const toml::node& item : *node.as_array()) label += ' ' + LabelOf(item);
  } else {
    for (const auto& [key, item] : *node.as_table()) {
      label += fmt::format(" {}={}", key.str(), LabelOf(item));
    }
  }
  return label.erase(0, 1);
}

// A key may be one quoted key or several nested ones.
void AddLists(const TomlField& table, std::vector<TomlField>& lists) {
  for (const TomlField& member : MembersOf(table)) {
    if (member.node.is_table()) {
      AddLists(member, lists);
    } else if (member.node.is_array() && !member.node.as_array()->empty()) {
      lists.push_back(member);
    } else {
      member.Refuse("a list of values");
    }
  }
}

// Each is named after the key that it varies.
std::vector<TomlField> ListsOf(const toml::table& file) {
  std::vector<TomlField> lists;
  if (const auto vary = TomlField{file, ""}.Find("vary")) AddLists({vary->AsTable(), ""}, lists);
  return lists;
}

size_t CountCases(const std::vector<TomlField>& lists, const std::vector<std::string_view>& keys) {
  size_t cases = 1;
  for (const TomlField& list : lists) {
    const std::string first_part = list.name.substr(0, list.name.find('.'));
    if (std::find(keys.begin(), keys.end(), first_part) == keys.end()) {
      throw InputError(list.place(), fmt::format("'{}' is no key that can vary", list.name));
    }
    cases *= list.node.as_array()->size();
    if (cases > kMaxCases) {
      throw InputError(list.place(), fmt::format("these lists make over {} cases", kMaxCases));
    }
  }
  return cases;
}

// Moves the value, since a copy would forget its line.
void PutInPlace(const TomlField& list, size_t index, toml::table& file) {
  toml::table* table = &file;
  std::string_view key = list.name;
  for (size_t dot = 0; (dot = key.find('.')) != key.npos; key.remove_prefix(dot + 1)) {
    table = table->get_as<toml::table>(key.substr(0, dot));
    if (table != nullptr) continue;
    throw InputError(list.place(), fmt::format("'{}' varies, but the file has no table '{}'",
                                               list.name, key.substr(0, dot)));
  }
  auto& value = const_cast<toml::node&>((*list.node.as_array())[index]);
  value.visit([&](auto& item) { table->insert_or_assign(key, std::move(item)); });
}

}  // namespace

std::vector<TomlField> MembersOf(const TomlField& table) {
  std::multimap<toml::source_position, TomlField> by_position;
  for (const auto& [key, value] : table.AsTable()) {
    by_position.emplace(key.source().begin, table.Child(key, value));
  }
  std::vector<TomlField> members;
  for (const auto& [position, member] : by_position) members.push_back(member);
  return members;
}

StudyFile ReadStudyFile(const std::string& path, int format, std::vector<std::string_view> keys,
                        const std::function<void(const TomlField&)>& read_case) {
  const std::string text = ReadInputText(path, kMaxStudyBytes);
  const toml::table file = ParseToml(text, path, format);
  const TomlField top = {file, ""};
  const std::vector<TomlField> lists = ListsOf(file);
  StudyFile study = {path};
  study.cases.resize(CountCases(lists, keys));
  keys.insert(keys.end(), {"format", "description", "vary", "expect"});
  top.AllowOnly(keys);
  if (const auto description = top.Find("description")) study.description = description->AsText();
  if (const auto expect = top.Find("expect")) {
    expect->AllowOnly({"report"});
    ReadBounds(expect->Require("report"), "", study.expected);
  }
  for (const TomlField& list : lists) {
    if (std::count(study.varied_keys.begin(), study.varied_keys.end(), list.name) != 0) {
      throw InputError(list.place(), fmt::format("'{}' varies twice", list.name));
    }
    study.varied_keys.push_back(list.name);
  }

  for (size_t number = 0; number < study.cases.size(); ++number) {
    toml::table variant = ParseToml(text, path, format);
    size_t stride = study.cases.size();
    for (const TomlField& list : ListsOf(variant)) {
      const toml::array& values = *list.node.as_array();
      stride /= values.size();
      const size_t index = number / stride % values.size();
      study.cases[number].push_back(LabelOf(values[index]));
      PutInPlace(list, index, variant);
    }
    read_case({variant, ""});
  }
  return study;
}

}  // namespace tpuvp
