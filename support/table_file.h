#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

inline constexpr uint64_t kMaxTableBytes = uint64_t{256} << 20;

struct TableRow {
  int64_t line = 0;
  // Trimmed, and without empty cells or a "#" note at the end.
  std::vector<std::string> cells;

  std::string_view Cell(size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : "";
  }
  // The first cell that is one of the names, whatever its case, spaces and punctuation.
  std::optional<size_t> Find(const std::vector<std::string_view>& names) const;
};

// A CSV file as people save it: cells parted by commas, semicolons, tabs or bars, with titles,
// notes and empty rows around them. Everything here throws InputError with the file and line.
class TableFile {
 public:
  // The header is the first row that `is_header` accepts; `expected` describes it to the user.
  TableFile(std::string path, const std::function<bool(const TableRow&)>& is_header,
            std::string_view expected);

  const std::string& path() const { return path_; }
  const TableRow& header() const { return header_; }
  // Without titles, which are rows of one cell, and without repeats of the header. Never empty.
  const std::vector<TableRow>& rows() const { return rows_; }

  double Number(const TableRow& row, size_t column) const;
  int64_t Whole(const TableRow& row, size_t column, int64_t min, int64_t max) const;
  // A bare comma in a number moves every later cell along, so the last one read lands beyond.
  void RefuseShiftedCells(const TableRow& row, size_t last_column) const;
  [[noreturn]] void Fail(const TableRow& row, const std::string& cause) const;

 private:
  [[noreturn]] void FailAt(const TableRow& row, size_t column, std::string_view expected) const;
  [[noreturn]] void FailAsShifted(const TableRow& row) const;

  std::string path_;
  TableRow header_;
  std::vector<TableRow> rows_;
  std::set<size_t> columns_with_commas_;
};

// A line of CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe.
std::string CsvLine(const std::vector<std::string>& cells);

}  // namespace tpuvp
