#include "support/table_file.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <charconv>
#include <cmath>
#include <utility>

#include "support/input_error.h"
#include "support/input_file.h"

namespace tpuvp {
namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
// Titles may stand above the header, but not without end.
constexpr size_t kMaxRowsAboveHeader = 1000;
// A cell takes far more memory than its text, so the size of the file is no bound.
constexpr size_t kMaxLineBytes = 1 << 20;
constexpr size_t kMaxCells = 1 << 22;

// A spreadsheet's errors also start with '#', and a row that starts with one must not vanish.
bool IsNote(std::string_view line) {
  for (const std::string_view error :
       {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.substr(0, error.size()) == error) return false;
  }
  return line[0] == '#';
}

bool IsRowWithAnotherSeparator(const std::string& cell, const TableRow& header) {
  std::vector<std::string> words;
  boost::split(words, cell,
               [](char c) { return c == ' ' || kSeparators.find(c) != kSeparators.npos; });
  const size_t numbers = std::count_if(words.begin(), words.end(), ParseCell);
  return numbers >= 2 && 2 * numbers > header.cells.size();
}

// A lone number or date is a row that was cut short.
bool IsTitle(const TableRow& row, const TableRow& header) {
  const std::string& cell = row.cells.front();
  return row.cells.size() == 1 && !IsRowWithAnotherSeparator(cell, header) &&
         (cell.find_first_of("0123456789") == cell.npos ||
          cell.find_first_not_of("0123456789+-.:/ eETZ,;\t|") != cell.npos);
}

bool HasThreeDigitsAfter(char mark, std::string_view cell) {
  return cell.size() > 4 && cell[cell.size() - 4] == mark;
}

bool HasGroupOfThousands(std::string_view line) {
  const auto is_digit = [&](size_t at) {
    return at < line.size() && line[at] >= '0' && line[at] <= '9';
  };
  for (size_t comma = line.find(','); comma != line.npos; comma = line.find(',', comma + 1)) {
    size_t before = 0;
    while (before < 4 && is_digit(comma - before - 1)) ++before;
    const bool starts_cell =
        before == comma || std::string_view(", ").find(line[comma - before - 1]) != line.npos;
    if (before >= 1 && before <= 3 && starts_cell && is_digit(comma + 1) && is_digit(comma + 2) &&
        is_digit(comma + 3) && !is_digit(comma + 4)) {
      return true;
    }
  }
  return false;
}

// Gives libcsv a line at a time, so that each row knows where it began.
class RowReader {
 public:
  RowReader(const std::string& path, std::string_view text, char separator)
      : path_(path), rest_(text) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
    csv_set_space_func(&parser_, [](unsigned char c) { return c == ' ' ? 1 : 0; });
  }
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader() { csv_free(&parser_); }

  // The next row that has a cell, or note, which is one cell.
  std::optional<TableRow> Next() {
    while (!rest_.empty()) {
      row_ = {line_ + 1, {}};
      is_note_ = false;
      for (ended_ = false; !ended_ && !rest_.empty();) ReadLine(row_.line == line_ + 1);
      if (!ended_) {
        open_quote_ = true;
        return std::move(row_);
      }
      if (is_note_) return std::move(row_);
      std::vector<std::string>& cells = row_.cells;
      row_.written_cells = cells.size();
      cells.erase(std::find_if(cells.begin(), cells.end(),
                               [](const auto& cell) { return cell.rfind("# ", 0) == 0; }),
                  cells.end());
      while (!cells.empty() && (cells.back().empty() || cells.back()[0] == '#')) cells.pop_back();
      if (!cells.empty()) return std::move(row_);
    }
    return std::nullopt;
  }

  bool ended_inside_quotes() const { return open_quote_; }
  bool was_note() const { return is_note_; }

 private:
  void ReadLine(bool starts_row) {
    const size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
    const std::string_view line = rest_.substr(0, end);
    rest_.remove_prefix(std::min(rest_.size(), end + (rest_.substr(end, 2) == "\r\n" ? 2 : 1)));
    ++line_;
    if (line.size() > kMaxLineBytes) {
      throw InputError(path_, line_, fmt::format("a line has over {} MiB", kMaxLineBytes >> 20));
    }
    if (starts_row && (line.find_first_not_of(' ') == line.npos || IsNote(line))) {
      ended_ = true;
      is_note_ = line.rfind('#', 0) == 0;
      if (is_note_) row_.cells.emplace_back(line);
      return;
    }
    row_.may_split_a_number |= csv_get_delim(&parser_) == ',' && HasGroupOfThousands(line);
    for (const std::string_view part : {line, std::string_view("\n")}) {
      csv_parse(&parser_, part.data(), part.size(), OnCell, OnRowEnd, this);
    }
    if (row_.cells.size() > kMaxCells) {
      throw InputError(path_, line_, fmt::format("a row has over {} cells", kMaxCells));
    }
  }

  static void OnCell(void* bytes, size_t size, void* self) {
    std::string_view cell(static_cast<const char*>(bytes), size);
    cell.remove_prefix(std::min(cell.find_first_not_of(" \t"), cell.size()));
    static_cast<RowReader*>(self)->row_.cells.emplace_back(
        cell.substr(0, cell.find_last_not_of(" \t") + 1));
  }
  static void OnRowEnd(int /*terminator*/, void* self) {
    static_cast<RowReader*>(self)->ended_ = true;
  }

  const std::string& path_;
  csv_parser parser_{};
  std::string_view rest_;
  int64_t line_ = 0;
  TableRow row_;
  bool ended_ = false;
  bool is_note_ = false;
  bool open_quote_ = false;
};

}  // namespace

std::string PlainName(std::string_view name) {
  std::string plain;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) plain += static_cast<char>(std::tolower(c));
  }
  return plain;
}

std::optional<double> ParseCell(std::string_view cell) {
  if (!cell.empty() && cell[0] == '+') cell.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  if (error != std::errc() || end != cell.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<size_t> TableRow::Find(const std::vector<std::string_view>& names) const {
  for (size_t column = 0; column < cells.size(); ++column) {
    const auto matches = [plain = PlainName(cells[column])](std::string_view name) {
      return PlainName(name) == plain;
    };
    if (std::any_of(names.begin(), names.end(), matches)) return column;
  }
  return std::nullopt;
}

TableFile::TableFile(std::string path, const std::function<bool(const TableRow&)>& is_header,
                     std::string_view expected, const RowVisitor& visit)
    : path_(std::move(path)) {
  std::string text = ReadInputText(path_, visit ? kMaxStreamedTableBytes : kMaxTableBytes);
  if (text.find(kNoBreakSpace) != text.npos) boost::replace_all(text, kNoBreakSpace, " ");
  if (text.find('\0') != std::string::npos) {
    throw InputError(path_, 1, "is not UTF-8 text; save the table as CSV in UTF-8");
  }
  for (const char separator : kSeparators) {
    RowReader reader(path_, text, separator);
    std::optional<TableRow> row = reader.Next();
    for (size_t above = 0; row && !is_header(*row); above += reader.was_note() ? 0 : 1) {
      row = above < kMaxRowsAboveHeader ? reader.Next() : std::nullopt;
    }
    if (!row) continue;
    header_ = std::move(*row);
    // A visitor must know from the first row which columns have decimal commas.
    if (visit && (separator != ',' || text.find('"') != text.npos)) {
      ReadBody(text, separator, [](const TableFile&, const TableRow&) {});
    }
    ReadBody(text, separator, visit);
    return;
  }
  throw InputError(path_, 1, fmt::format("found no header row; expected {}", expected));
}

void TableFile::ReadBody(std::string_view text, char separator, const RowVisitor& visit) {
  RowReader reader(path_, text, separator);
  size_t kept_cells = 0;
  bool has_rows = false;
  while (std::optional<TableRow> row = reader.Next()) {
    if (row->line <= header_.line || row->cells == header_.cells) continue;
    if (reader.ended_inside_quotes()) Fail(*row, "a quotation mark in this row is never closed");
    if (!visit && (kept_cells += std::max<size_t>(row->written_cells, 1)) > kMaxCells) {
      Fail(*row, fmt::format("the table has over {} cells", kMaxCells));
    }
    if (reader.was_note() || IsTitle(*row, header_)) {
      const bool is_prose = reader.was_note() && !IsRowWithAnotherSeparator(row->cells[0], header_);
      if (!visit && !is_prose) left_out_.push_back(std::move(*row));
      continue;
    }
    for (size_t column = 0; column < row->cells.size(); ++column) {
      if (row->cells[column].find(',') != std::string::npos) columns_with_commas_.insert(column);
    }
    has_rows = true;
    if (visit) {
      visit(*this, *row);
    } else {
      rows_.push_back(std::move(*row));
    }
  }
  if (has_rows) return;
  Fail(header_, left_out_.empty()
                    ? "there are no rows below this header"
                    : "there are no rows below this header, only titles and '#' notes");
}

void TableFile::Fail(const TableRow& row, const std::string& cause) const {
  throw InputError(path_, row.line, cause);
}

void TableFile::FailAt(const TableRow& row, size_t column, std::string_view expected) const {
  const std::string_view name = header_.Cell(column);
  const std::string_view cell = row.Cell(column);
  Fail(row,
       fmt::format("{} is {}; expected {}",
                   name.empty() ? fmt::format("column {}", column + 1) : fmt::format("'{}'", name),
                   cell.empty() ? "missing" : fmt::format("'{:.40}'", cell), expected));
}

void TableFile::FailAsShifted(const TableRow& row) const {
  Fail(row, fmt::format("this row has {} cells, but the header has {}; write numbers without "
                        "commas, or name every column",
                        row.cells.size(), header_.cells.size()));
}

void TableFile::RefuseShiftedCells(const TableRow& row, size_t last_column) const {
  if (row.cells.size() > header_.cells.size() && ParseCell(row.Cell(last_column + 1))) {
    FailAsShifted(row);
  }
}

double TableFile::Number(const TableRow& row, size_t column) const {
  std::string cell(row.Cell(column));
  if (HasThreeDigitsAfter('.', cell) && columns_with_commas_.count(column) != 0) {
    FailAt(row, column, "a decimal comma, as in other rows, and no separators of thousands");
  }
  // A comma before exactly three digits may as well part thousands.
  const size_t comma = cell.find(',');
  if (comma != std::string::npos && cell.size() - comma != 4) cell[comma] = '.';
  const std::optional<double> number = ParseCell(cell);
  if (!number) FailAt(row, column, "a number, with a decimal point and no separators of thousands");
  return *number;
}

int64_t TableFile::Whole(const TableRow& row, size_t column, int64_t min, int64_t max) const {
  const std::string_view cell = row.Cell(column);
  const double number = Number(row, column);
  const bool is_group_of_thousands = cell.size() == 3 && cell.front() == '0';
  if (is_group_of_thousands && row.cells.size() > header_.cells.size()) FailAsShifted(row);
  if (HasThreeDigitsAfter('.', cell) || number != std::floor(number) || number < min ||
      number > max) {
    FailAt(row, column, fmt::format("a whole number from {} to {}, in plain digits", min, max));
  }
  return static_cast<int64_t>(number);
}

std::string CsvLine(const std::vector<std::string>& cells) {
  std::string line;
  for (std::string cell : cells) {
    if (cell.find_first_of("=+-@\t\r") == 0 && !ParseCell(cell)) cell.insert(0, "'");
    if (cell.find_first_of(",\"\r\n") != std::string::npos) {
      cell = '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
    }
    line += cell + ',';
  }
  if (!line.empty()) line.pop_back();
  return line + '\n';
}

}  // namespace tpuvp
