#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/run/scenario/scenario.h"

namespace tpuvp {

struct TomlField;

// What the files of `tpuvp fleet` and `tpuvp serve` share. Each combination of the lists in a
// file's [vary] table is a case; without that table there is one.
struct StudyFile {
  std::string path;
  std::string description;
  std::vector<std::string> varied_keys;
  // For each case, the value of each varied key, as text.
  std::vector<std::vector<std::string>> cases;
  std::vector<ReportBound> expected;
};

// Calls `read_case` with the file as it is in each case, last list fastest. `keys` are those that
// it reads at the top. Throws InputError.
StudyFile ReadStudyFile(const std::string& path, int format, std::vector<std::string_view> keys,
                        const std::function<void(const TomlField&)>& read_case);

// A table's members in the order of the file.
std::vector<TomlField> MembersOf(const TomlField& table);

}  // namespace tpuvp
