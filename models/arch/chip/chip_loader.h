#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/chip/chip_config.h"

namespace tpuvp {

inline constexpr std::string_view kDefaultChip = "v5e";

// A new value for a key, as text, and where it was given: "--set" or "FILE:LINE".
struct Setting {
  std::string key;
  std::string value;
  std::string place;
};

// Splits the "KEY=VALUE" of a --set.
Setting ParseSetting(std::string_view text);

// By key: the comment beside its value, which says where the figure comes from.
using Provenance = std::map<std::string, std::string, std::less<>>;

struct ResolvedChip {
  ChipConfig config;
  std::string description;
  Provenance provenance;
};

// The chips built into the binary.
std::vector<std::string> ShippedChips();

// Tells a chip file's path from a shipped chip's name.
bool IsChipFile(std::string_view name_or_file);
// And a report, which can stand for its chip, from both.
bool IsReportFile(std::string_view name_or_file);

// Reads a shipped chip or a chip file, with all it extends, then applies the settings in order.
// Throws InputError; `place` is where the chip was named.
ResolvedChip ResolveChip(const std::string& name_or_file, const std::vector<Setting>& settings,
                         const std::string& place = "--chip");

// A chip that has only the `stored` values, such as a report's, then the settings.
ResolvedChip ResolveStoredChip(const std::string& file, const std::vector<Setting>& stored,
                               const std::vector<Setting>& settings);

// Gives each key that `given` lacks its value for older files. Throws InputError if it has none.
void FillAbsentKeys(const std::vector<Key>& keys, Provenance& given, const std::string& file);

// ResolveChip in short: LoadChip("v5e", {"mxu.rows=32"}).
ChipConfig LoadChip(const std::string& name_or_file, const std::vector<std::string>& settings = {});

// Throws InputError for an unknown key or a bad value.
void Apply(const Setting& setting, ChipConfig& chip);

// A chip file that extends nothing and resolves to the same chip.
std::string ChipFileText(const ResolvedChip& chip);

}  // namespace tpuvp
