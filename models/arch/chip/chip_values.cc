#include "models/arch/chip/chip_values.h"

#include <fmt/core.h>

#include "models/arch/chip/key.h"

namespace tpuvp {

std::string ChipValue::ToText() const {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::vector<ChipValue> ValuesOf(const ChipConfig& chip) {
  ChipConfig copy = chip;
  std::vector<ChipValue> values;
  for (const Key& key : KeysOf(copy)) {
    ChipValue& row = values.emplace_back(ChipValue{key.name, {}, key.description});
    std::visit([&](const auto& bound) { row.value = *bound.field; }, key.value);
  }
  return values;
}

}  // namespace tpuvp
