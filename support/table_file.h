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
inline constexpr uint64_t kMaxStreamedTableBytes = uint64_t{2} << 30;

struct TableRow {
  int64_t line = 0;
  // Trimmed, and without empty cells or a "#" note at the end.
  std::vector<std::string> cells;
  // With the empty ones at the end.
  size_t written_cells = 0;
  // A separator stands as one of thousands would, as in 1,280.
  bool may_split_a_number = false;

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
  using RowVisitor = std::function<void(const TableFile&, const TableRow&)>;

  // The header is the first row that `is_header` accepts; `expected` describes it to the user.
  // With a visitor the rows go to it and are not kept, so the table may be far longer.
  TableFile(std::string path, const std::function<bool(const TableRow&)>& is_header,
            std::string_view expected, const RowVisitor& visit = {});

  const std::string& path() const { return path_; }
  const TableRow& header() const { return header_; }
  // Without titles, which are rows of one cell, and without repeats of the header. Never empty.
  const std::vector<TableRow>& rows() const { return rows_; }
  // Below the header: the titles, and the lines that begin with '#' but have a row's numbers.
  const std::vector<TableRow>& left_out() const { return left_out_; }

  double Number(const TableRow& row, size_t column) const;
  int64_t Whole(const TableRow& row, size_t column, int64_t min, int64_t max) const;
  // A bare comma in a number moves every later cell along, so the last one read lands beyond.
  void RefuseShiftedCells(const TableRow& row, size_t last_column) const;
  [[noreturn]] void Fail(const TableRow& row, const std::string& cause) const;

 private:
  void ReadBody(std::string_view text, char separator, const RowVisitor& visit);
  [[noreturn]] void FailAt(const TableRow& row, size_t column, std::string_view expected) const;
  [[noreturn]] void FailAsShifted(const TableRow& row) const;

  std::string path_;
  TableRow header_;
  std::vector<TableRow> rows_;
  std::vector<TableRow> left_out_;
  std::set<size_t> columns_with_commas_;
};

// Of a cell in plain digits, with or without a decimal point or an exponent.
std::optional<double> ParseCell(std::string_view cell);
// In lower case, without spaces or punctuation.
std::string PlainName(std::string_view name);

// A line of CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe.
std::string CsvLine(const std::vector<std::string>& cells);

}  // namespace tpuvp
