#include "platform/studies/calibrate/measurements.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "support/input_file.h"
#include "support/output_file.h"
#include "support/table_file.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMaxProgramBytes = uint64_t{1} << 30;

// Nothing if the text has no placeholder.
std::optional<std::string> FillIn(std::string_view text, const TableFile& table,
                                  const TableRow& row,
                                  std::set<std::optional<size_t>>& read_columns) {
  if (text.find("${") == text.npos || text.rfind("\177ELF", 0) == 0) return std::nullopt;
  std::string filled;
  for (size_t open = 0; (open = text.find("${")) != text.npos;) {
    const size_t close = std::min(text.find('}', open), text.size() - 1);
    const std::string_view name = text.substr(open + 2, close - open - 2);
    const std::optional<size_t> column = table.header().Find({name});
    if (!column || row.Cell(*column).empty())
      table.Fail(row, fmt::format("the program needs a value in a column '{:.40}'", name));
    read_columns.insert(column);
    filled.append(text.substr(0, open)).append(row.Cell(*column));
    text.remove_prefix(close + 1);
  }
  return filled.append(text);
}

}  // namespace

void HoldBack(int percent, std::vector<Measurement>& measurements) {
  std::map<std::string, int64_t> rows_of;
  for (Measurement& measurement : measurements) {
    const int64_t row = rows_of[measurement.table]++;
    measurement.is_held_back = (row + 1) * percent / 100 > row * percent / 100;
  }
}

std::vector<std::string> ReadMeasurements(const std::string& path,
                                          const std::optional<std::filesystem::path>& programs,
                                          const std::filesystem::path& work_folder,
                                          std::vector<Measurement>& measurements) {
  const TableFile table(
      path, [](const TableRow& row) { return row.Find({"program"}) && row.Find({"latency_us"}); },
      "the columns 'program' and 'latency_us'");
  const TableRow& header = table.header();
  const size_t program_column = *header.Find({"program"});
  const size_t latency_column = *header.Find({"latency_us"});
  const std::optional<size_t> chip_column = header.Find({"chip"});
  const std::optional<size_t> topology_column = header.Find({"topology"});
  std::set<std::optional<size_t>> read_columns = {program_column, latency_column, chip_column,
                                                  topology_column};
  for (const TableRow& row : table.rows()) {
    table.RefuseShiftedCells(row, header.cells.size() - 1);
    Measurement measurement{path,
                            row.line,
                            std::string(row.Cell(program_column)),
                            std::string(chip_column ? row.Cell(*chip_column) : ""),
                            {},
                            table.Number(row, latency_column)};
    if (measurement.latency_us <= 0) table.Fail(row, "latency_us must be above 0");
    std::filesystem::path program =
        programs.value_or(std::filesystem::path(path).parent_path()) / measurement.label;
    if (!program.has_extension()) program += ".mlir";
    if (!std::filesystem::is_regular_file(program)) {
      table.Fail(row, fmt::format("there is no program {}; --programs names their folder",
                                  program.string()));
    }
    if (const auto filled =
            FillIn(ReadInputFile(program, kMaxProgramBytes), table, row, read_columns)) {
      program =
          work_folder / fmt::format("{}_{}", measurements.size(), program.filename().string());
      WriteOutputFile(program, *filled);
    }
    measurement.words = {std::filesystem::absolute(program)};
    if (topology_column && !row.Cell(*topology_column).empty()) {
      measurement.words.push_back(fmt::format("--topology={}", row.Cell(*topology_column)));
    }
    for (size_t column = 0; column < row.cells.size(); ++column) {
      if (column != program_column && column != latency_column && column != chip_column &&
          !row.cells[column].empty()) {
        measurement.label += fmt::format(" {}={}", header.Cell(column), row.cells[column]);
      }
    }
    measurements.push_back(std::move(measurement));
  }
  std::vector<std::string> unread;
  for (size_t column = 0; column < header.cells.size(); ++column) {
    if (read_columns.count(column) == 0 && !header.cells[column].empty())
      unread.push_back(header.cells[column]);
  }
  return unread;
}

}  // namespace tpuvp
