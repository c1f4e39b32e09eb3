#include "platform/report/reported_chip.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <filesystem>

#include "models/arch/chip_values.h"
#include "models/arch/input_error.h"
#include "models/arch/input_file.h"
#include "models/arch/spelling.h"
#include "platform/report/report.h"

namespace tpuvp {

ResolvedChip ResolveChipOrReport(const std::string& name_or_file,
                                 const std::vector<Setting>& settings, const std::string& place) {
  namespace json = boost::json;
  constexpr uint64_t kMaxReportBytes = 1 << 28;
  const std::string& file = name_or_file;
  if (LowerCase(std::filesystem::path(file).extension().string()) != ".json") {
    return ResolveChip(name_or_file, settings, place);
  }
  json::error_code error;
  const json::value report = json::parse(ReadInputText(file, kMaxReportBytes), error);
  if (error) throw InputError(file, "is not JSON: " + error.message());
  const auto at = [&](const std::string& pointer) -> const json::value& {
    if (const json::value* value = report.find_pointer(pointer, error)) return *value;
    throw InputError(file, "is not a report of this tpuvp: it has no " + pointer);
  };
  if (at("/schema") != kReportSchema) throw InputError(file, "has another schema than this tpuvp");

  std::vector<Setting> all;
  for (const ChipValue& row : ValuesOf({})) {
    const std::string pointer = "/chip/" + std::string(row.table()) + '/' + std::string(row.name());
    all.push_back({std::string(row.key), json::serialize(at(pointer)), file});
  }
  all.insert(all.end(), settings.begin(), settings.end());
  ResolvedChip chip = ResolveChip(std::string(kDefaultChip), all, place);
  const json::string* name = at("/chip/name").if_string();
  chip.config.name = name != nullptr ? name->c_str() : file;
  chip.description.clear();
  return chip;
}

}  // namespace tpuvp
