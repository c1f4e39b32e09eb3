#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tpuvp::compiler::transformer {

// A JSON value that knows its line.
struct JsonValue {
  enum class Kind : uint8_t { kNull, kFlag, kNumber, kText, kList, kObject };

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

// The keys of JSON objects, of which the first to have one gives its value. A null counts as not
// given. Each method throws InputError if the value is not what it asks for.
class JsonKeys {
 public:
  JsonKeys(std::string file, std::vector<const JsonValue*> objects)
      : file_(std::move(file)), objects_(std::move(objects)) {}

  const JsonValue* Find(std::string_view key) const;
  std::optional<JsonKeys> Object(std::string_view key) const;
  std::optional<std::string> Text(std::string_view key) const;
  std::optional<bool> Flag(std::string_view key) const;
  std::optional<double> Positive(std::string_view key) const;
  std::optional<int64_t> Whole(std::string_view key, int64_t lowest, int64_t highest) const;

  template <typename Value>
  Value Required(std::string_view key, const std::optional<Value>& value) const {
    if (!value) Fail(key, "is missing");
    return *value;
  }

  // The message has the key's line and name before the cause.
  [[noreturn]] void Fail(std::string_view key, const std::string& cause) const;
  // Fails at a key of `object`, at any depth, that was not looked up.
  void RefuseUnread(const JsonValue& object) const;

 private:
  const JsonValue* FindOfKind(std::string_view key, JsonValue::Kind kind,
                              const std::string& expected) const;

  std::string file_;
  std::vector<const JsonValue*> objects_;
  mutable std::vector<std::string> asked_;
};

}  // namespace tpuvp::compiler::transformer
