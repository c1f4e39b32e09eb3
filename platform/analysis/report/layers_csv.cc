#include "platform/analysis/report/layers_csv.h"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "support/output_file.h"
#include "support/table_file.h"

namespace tpuvp {

void WriteLayersCsv(const boost::json::object& report, const std::filesystem::path& path) {
  if (!report.contains("layers")) return;
  const boost::json::array& layers = report.at("layers").as_array();
  std::vector<std::string> cells;
  for (const auto& [field, value] : layers.front().as_object()) cells.emplace_back(field);
  std::string text = CsvLine(cells);
  for (const boost::json::value& layer : layers) {
    cells.clear();
    for (const auto& [field, value] : layer.as_object()) {
      cells.push_back(value.is_string()   ? std::string(value.get_string())
                      : value.is_double() ? fmt::format("{:.4f}", value.get_double())
                                          : boost::json::serialize(value));
    }
    text += CsvLine(cells);
  }
  WriteOutputFile(path, text);
}

}  // namespace tpuvp
