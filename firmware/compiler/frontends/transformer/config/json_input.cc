#include "firmware/compiler/frontends/transformer/config/json_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <cmath>
#include <utility>

#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp::compiler::transformer {
namespace {

namespace json = boost::json;
using Kind = JsonValue::Kind;

// The handler of Boost's parser, whose own values have no lines.
struct TreeBuilder {
  using Error = json::error_code;
  using Text = json::string_view;
  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_key_size = SIZE_MAX;
  static constexpr size_t max_string_size = SIZE_MAX;

  bool Open(Kind kind, double number = 0) {
    unfinished.push_back({kind, line, std::exchange(key, {}), number, std::exchange(text, {})});
    return true;
  }
  bool Close() {
    unfinished[unfinished.size() - 2].items.push_back(std::move(unfinished.back()));
    unfinished.pop_back();
    return true;
  }
  bool Add(Kind kind, double number = 0) { return Open(kind, number) && Close(); }
  static bool Append(Text part, std::string& whole) {
    whole.append(part.data(), part.size());
    return true;
  }

  bool on_document_begin(Error&) { return true; }
  bool on_document_end(Error&) { return true; }
  bool on_object_begin(Error&) { return Open(Kind::kObject); }
  bool on_object_end(size_t, Error&) { return Close(); }
  bool on_array_begin(Error&) { return Open(Kind::kList); }
  bool on_array_end(size_t, Error&) { return Close(); }
  bool on_key_part(Text part, size_t, Error&) { return Append(part, key); }
  bool on_key(Text part, size_t, Error&) { return Append(part, key); }
  bool on_string_part(Text part, size_t, Error&) { return Append(part, text); }
  bool on_string(Text part, size_t, Error&) { return Append(part, text) && Add(Kind::kText); }
  bool on_number_part(Text, Error&) { return true; }
  bool on_int64(int64_t number, Text, Error&) { return Add(Kind::kNumber, number); }
  bool on_uint64(uint64_t number, Text, Error&) { return Add(Kind::kNumber, number); }
  bool on_double(double number, Text, Error&) { return Add(Kind::kNumber, number); }
  bool on_bool(bool flag, Error&) { return Add(Kind::kFlag, flag); }
  bool on_null(Error&) { return Add(Kind::kNull); }
  bool on_comment_part(Text, Error&) { return true; }
  bool on_comment(Text, Error&) { return true; }

  // The first holds the document.
  std::vector<JsonValue> unfinished = std::vector<JsonValue>(1);
  std::string key;
  std::string text;
  int line = 1;
};

// At most that many neighbouring letters differ.
bool IsSlipFor(std::string_view word, std::string_view key, size_t most) {
  while (!word.empty() && !key.empty() && word.front() == key.front()) {
    word.remove_prefix(1);
    key.remove_prefix(1);
  }
  while (!word.empty() && !key.empty() && word.back() == key.back()) {
    word.remove_suffix(1);
    key.remove_suffix(1);
  }
  return std::max(word.size(), key.size()) <= most;
}

// "num_kv_heads" is, for "num_key_value_heads"; and so is "num-key-value-heads".
bool IsShortFor(std::string_view word, std::string_view key) {
  if (2 * word.size() + 2 < key.size() || word.size() < 6 || word.front() != key.front()) {
    return false;
  }
  size_t next = 0;
  for (const char letter : word) {
    next = key.find(letter == '-' || letter == ' ' ? '_' : letter, next);
    if (next++ == key.npos) return false;
  }
  return true;
}

}  // namespace

const JsonValue* JsonValue::Member(std::string_view name) const {
  for (const JsonValue& item : items) {
    if (item.key.size() == name.size() && LowerCase(item.key) == name) return &item;
  }
  return nullptr;
}

void RefuseNearMiss(const std::string& file, const JsonValue& object, const JsonValue& item,
                    const std::vector<std::string_view>& known) {
  const std::string word = LowerCase(item.key);
  // transformers saves some private attributes, such as _sliding_window_pattern.
  if (word.rfind('_', 0) == 0 || std::count(known.begin(), known.end(), word) != 0) return;
  for (const std::string_view key : known) {
    const bool is_further = (key.size() >= 8 && IsSlipFor(word, key, 2)) || IsShortFor(word, key);
    if (IsSlipFor(word, key, 1) || (is_further && !object.Member(key))) {
      throw InputError(file, item.line,
                       fmt::format("'{}' is unknown; did you mean '{}'?", item.key, key));
    }
  }
}

JsonKeys JsonKeys::Under(const JsonValue& object) const {
  std::vector<const JsonValue*> objects = objects_;
  objects.insert(objects.begin(), &object);
  return {file_, objects};
}

void JsonKeys::RefuseNearMisses(const std::vector<std::string_view>& known) const {
  for (const JsonValue* object : objects_) {
    for (const JsonValue& item : object->items) RefuseNearMiss(file_, *object, item, known);
  }
}

void JsonKeys::FailAsNotModelled(std::string_view key, const std::string& given,
                                 const std::vector<std::string_view>& names) const {
  Fail(key, fmt::format("is '{}', which is not modelled; expected {}", given, Alternatives(names)));
}

JsonValue ParseJsonObject(std::string_view text, const std::string& file) {
  json::parse_options options;
  options.allow_comments = options.allow_trailing_commas = true;
  json::basic_parser<TreeBuilder> parser(options);
  TreeBuilder& tree = parser.handler();
  for (bool more = true; more; ++tree.line) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size()) + 1);
    text.remove_prefix(line.size());
    more = !text.empty();
    json::error_code error;
    const size_t used = parser.write_some(more, line.data(), line.size(), error);
    if (!error && used < line.size()) error = json::error::extra_data;
    if (error) throw InputError(file, tree.line, "is not JSON: " + error.message());
  }
  JsonValue& document = tree.unfinished[0].items[0];
  if (document.kind != Kind::kObject) {
    throw InputError(file, document.line, "expected an object, in braces");
  }
  return std::move(document);
}

const JsonValue* JsonKeys::Find(std::string_view key) const {
  asked_.emplace(key);
  for (const JsonValue* object : objects_) {
    const JsonValue* found = nullptr;
    for (const JsonValue& item : object->items) {
      if (item.key.size() != key.size() || LowerCase(item.key) != key) continue;
      if (found) throw InputError(file_, item.line, fmt::format("'{}' is given twice", key));
      item.was_read = true;
      found = &item;
    }
    if (found) return found->kind == Kind::kNull ? nullptr : found;
  }
  return nullptr;
}

const JsonValue* JsonKeys::FindOfKind(std::string_view key, Kind kind,
                                      const std::string& expected) const {
  const JsonValue* value = Find(key);
  if (value && value->kind != kind) {
    Fail(key, "must be " + expected + (value->kind == Kind::kText ? ", without quotes" : ""));
  }
  return value;
}

std::optional<JsonKeys> JsonKeys::Object(std::string_view key) const {
  const JsonValue* value = FindOfKind(key, Kind::kObject, "an object");
  return value ? std::optional(JsonKeys(file_, {value})) : std::nullopt;
}

std::optional<std::string> JsonKeys::Text(std::string_view key) const {
  const JsonValue* value = FindOfKind(key, Kind::kText, "text");
  return value ? std::optional(LowerCase(value->text)) : std::nullopt;
}

std::optional<bool> JsonKeys::Flag(std::string_view key) const {
  const JsonValue* value = FindOfKind(key, Kind::kFlag, "true or false");
  return value ? std::optional(value->number != 0) : std::nullopt;
}

std::optional<double> JsonKeys::Positive(std::string_view key) const {
  const JsonValue* value = FindOfKind(key, Kind::kNumber, "a number");
  if (!value) return std::nullopt;
  // Its reciprocal must fit an f32 too.
  if (value->number < 1e-30 || value->number > 1e30) {
    Fail(key, fmt::format("is {}; expected a number from 1e-30 to 1e30", value->number));
  }
  return value->number;
}

std::optional<int64_t> JsonKeys::Whole(std::string_view key, int64_t lowest,
                                       int64_t highest) const {
  const std::string expected = fmt::format("a whole number from {} to {}", lowest, highest);
  const JsonValue* value = FindOfKind(key, Kind::kNumber, expected);
  if (!value) return std::nullopt;
  const double number = value->number;
  if (number < lowest || number > highest || number != std::floor(number)) {
    Fail(key, fmt::format("is {}; expected {}", number, expected));
  }
  return static_cast<int64_t>(number);
}

std::vector<double> JsonKeys::Numbers(std::string_view key) const {
  std::vector<double> numbers;
  const JsonValue* list = FindOfKind(key, Kind::kList, "a list of numbers");
  for (size_t i = 0; list && i < list->items.size(); ++i) {
    const Kind kind = list->items[i].kind;
    if (kind != Kind::kNumber && kind != Kind::kFlag) Fail(key, "must be a list of numbers");
    numbers.push_back(list->items[i].number);
  }
  return numbers;
}

void JsonKeys::Fail(std::string_view key, const std::string& cause) const {
  const JsonValue* value = Find(key);
  const bool is_implied = value && value->line == JsonValue::kImplied;
  throw InputError(file_, std::max((value && !is_implied ? value : objects_[0])->line, 1),
                   fmt::format("'{}'{} {}", key,
                               is_implied ? ", at the default of this model_type," : "", cause));
}

void JsonKeys::RefuseUnread(const JsonValue& object) const {
  for (const JsonValue& item : object.items) {
    if (!item.was_read) {
      const std::vector<std::string_view> known(asked_.begin(), asked_.end());
      throw InputError(file_, item.line,
                       fmt::format("'{}' is unknown, or has no effect here{}", item.key,
                                   DidYouMean(item.key, known)));
    }
    if (item.kind == Kind::kObject) RefuseUnread(item);
  }
}

}  // namespace tpuvp::compiler::transformer
