#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/arch/chip/chip_config.h"

namespace tpuvp {

// A key of a resolved chip, with its value.
struct ChipValue {
  std::string_view key;  // "mxu.rows"
  std::variant<int64_t, double, bool, std::string> value;
  std::string_view description;

  std::string_view table() const { return key.substr(0, key.find('.')); }
  std::string_view name() const { return key.substr(key.find('.') + 1); }
  // As --set takes it. Equal values give equal text.
  std::string ToText() const;
};

// Every key, table by table.
std::vector<ChipValue> ValuesOf(const ChipConfig& chip);

}  // namespace tpuvp
