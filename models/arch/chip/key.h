#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tpuvp {

// One setting of a chip file, bound to the field that holds it.
struct Key {
  struct Integer {
    int64_t* field;
    int64_t min;
    int64_t max;
    std::vector<int64_t> choices = {};  // Empty for any in the range.
  };
  struct Real {
    double* field;
    double min;
    double max;
  };
  struct Flag {
    bool* field;
  };
  struct Text {
    std::string* field;
    std::vector<std::string_view> choices;  // Empty for any text.
  };

  std::string_view name;
  std::variant<Integer, Real, Flag, Text> value;
  std::string_view description;
  // The value, as --set takes it, for a chip file or report that lacks the key. Every key added
  // since the first release has one, which leaves what was stored before it behaving as it did.
  std::optional<std::string_view> if_absent = std::nullopt;
};

}  // namespace tpuvp
