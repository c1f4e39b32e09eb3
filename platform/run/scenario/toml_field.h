#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/run/scenario/scenario.h"
#include "support/toml_input.h"

namespace tpuvp {

// A value of a file under its dotted name. Each conversion throws InputError if it does not suit.
struct TomlField {
  const toml::node& node;
  std::string name;

  std::string place() const;
  [[noreturn]] void Refuse(std::string_view expectation) const;
  const toml::table& AsTable() const;
  TomlField Child(std::string_view key, const toml::node& value) const;
  std::optional<TomlField> Find(std::string_view key) const;
  TomlField Require(std::string_view key) const;
  void AllowOnly(const std::vector<std::string_view>& keys) const;
  std::string AsText() const;
  PlacedText AsPlacedText() const;
  std::string AsPath() const;
  std::vector<std::string> AsPaths() const;  // One, or a list of at least one.
  std::vector<std::string> AsNames() const;
  bool AsFlag() const;
  Number AsNumber() const;
  double AsReal(double min, double max) const;
  int64_t AsInteger(int64_t min, int64_t max) const;
  // As it would be typed after the = of an option.
  std::string AsOptionText() const;
};

// The keys that scenarios share with the files of studies: `chip`, `topology` and `set`.
void ReadTarget(const TomlField& top, Scenario& scenario);
// Adds those of the table's `defines`, in place of any with the same names.
void ReadDefines(const TomlField& table, Defines& defines);
// A path may be one quoted key or several nested ones.
void ReadBounds(const TomlField& table, const std::string& prefix,
                std::vector<ReportBound>& bounds);

}  // namespace tpuvp
