#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tpuvp::compiler::transformer {

// A JSON value that knows its line.
struct JsonValue {
  enum class Kind : uint8_t { kNull, kFlag, kNumber, kText, kList, kObject };
  // The line of a value that is in no file.
  static constexpr int kImplied = 0;

  // Whatever its case in the file. It may be null.
  const JsonValue* Member(std::string_view name) const;
  // As in Python, null, false, zero and what is empty are not.
  bool IsSet() const { return number != 0 || !text.empty() || !items.empty(); }

  Kind kind = Kind::kNull;
  int line = 1;
  std::string key;    // If it is in an object.
  double number = 0;  // 0 or 1 for a flag.
  std::string text;
  std::vector<JsonValue> items;
  mutable bool was_read = false;
};

// Allows comments and trailing commas. Throws InputError unless the text is one object.
JsonValue ParseJsonObject(std::string_view text, const std::string& file);

// Throws InputError if an item of the object has none of the known keys, but looks like a slip for
// one of them, or like a short form of one that the object lacks.
void RefuseNearMiss(const std::string& file, const JsonValue& object, const JsonValue& item,
                    const std::vector<std::string_view>& known);

// The keys of JSON objects, of which the first to have one gives its value. A null counts as not
// given. Each method throws InputError if the value is not what it asks for.
class JsonKeys {
 public:
  JsonKeys(std::string file, std::vector<const JsonValue*> objects)
      : file_(std::move(file)), objects_(std::move(objects)) {}

  // These keys, where that object does not have them.
  JsonKeys Under(const JsonValue& object) const;

  const JsonValue* Find(std::string_view key) const;
  std::optional<JsonKeys> Object(std::string_view key) const;
  std::optional<std::string> Text(std::string_view key) const;
  std::optional<bool> Flag(std::string_view key) const;
  std::optional<double> Positive(std::string_view key) const;
  std::optional<int64_t> Whole(std::string_view key, int64_t lowest, int64_t highest) const;
  // Empty if the key is not given.
  std::vector<double> Numbers(std::string_view key) const;

  template <typename Value>
  Value Required(std::string_view key, const std::optional<Value>& value) const {
    if (!value) Fail(key, "is missing");
    return *value;
  }

  template <typename Value, size_t kCount>
  Value Choose(std::string_view key, const std::string& given,
               const std::pair<std::string_view, Value> (&choices)[kCount]) const {
    std::vector<std::string_view> names;
    for (const auto& [name, value] : choices) {
      if (name == given) return value;
      names.push_back(name);
    }
    FailAsNotModelled(key, given, names);
  }

  // The message has the key's line and name before the cause.
  [[noreturn]] void Fail(std::string_view key, const std::string& cause) const;
  // Fails at a key of `object`, at any depth, that was not looked up.
  void RefuseUnread(const JsonValue& object) const;
  void RefuseNearMisses(const std::vector<std::string_view>& known) const;

 private:
  [[noreturn]] void FailAsNotModelled(std::string_view key, const std::string& given,
                                      const std::vector<std::string_view>& names) const;
  const JsonValue* FindOfKind(std::string_view key, JsonValue::Kind kind,
                              const std::string& expected) const;

  std::string file_;
  std::vector<const JsonValue*> objects_;
  mutable std::set<std::string> asked_;
};

}  // namespace tpuvp::compiler::transformer
