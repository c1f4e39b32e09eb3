#include "platform/studies/serving/request_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <optional>
#include <string_view>

#include "support/table_file.h"

namespace tpuvp::serving {
namespace {

constexpr int64_t kMaxOutputTokensInAll = 2'000'000'000;
// Seconds since 1970 stay below this, and milliseconds since then do not.
constexpr double kMaxArrivalSeconds = 1e10;

struct ArrivalColumn {
  size_t index = 0;
  double unit_us = 0;
};

std::optional<ArrivalColumn> FindArrivals(const TableRow& header) {
  constexpr std::pair<const char*, double> kUnits[] = {{"s", 1e6}, {"seconds", 1e6}, {"ms", 1e3},
                                                       {"us", 1},  {"utc", 1e6},     {"", 1e6}};
  for (const char* name : {"arrival", "arrival time", "arrived at", "timestamp", "time"}) {
    for (const auto& [unit, unit_us] : kUnits) {
      const std::optional<size_t> index = header.Find({std::string(name) + unit});
      if (!index) continue;
      // Find skips a micro sign or a mu, as it does punctuation.
      const std::string& title = header.cells[*index];
      const bool is_micro =
          title.find("\u00b5") != title.npos || title.find("\u03bc") != title.npos;
      return ArrivalColumn{*index, is_micro ? 1 : unit_us};
    }
  }
  return std::nullopt;
}

std::optional<size_t> FindInputs(const TableRow& header) {
  return header.Find({"input_tokens", "prompt_tokens", "context_tokens", "request_tokens",
                      "num_prefill_tokens", "input_length"});
}

std::optional<size_t> FindOutputs(const TableRow& header) {
  return header.Find({"output_tokens", "completion_tokens", "generated_tokens", "response_tokens",
                      "num_decode_tokens", "output_length"});
}

// Either of two such columns could be meant.
size_t OnlyColumn(const TableFile& table, std::optional<size_t> (*find)(const TableRow&)) {
  const TableRow& header = table.header();
  const size_t column = *find(header);
  TableRow others = header;
  others.cells[column].clear();
  if (const std::optional<size_t> other = find(others)) {
    table.Fail(header, fmt::format("'{:.40}' and '{:.40}' name the same column; rename one",
                                   header.cells[column], header.cells[*other]));
  }
  return column;
}

// "2024-05-10 09:30:00.25+02:00" as seconds since 1970. The fraction and the zone are optional.
std::optional<long double> ParseDateAndTime(const std::string& text) {
  std::tm time = {};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &time);
  if (rest == nullptr || (*rest != ' ' && *rest != 'T')) return std::nullopt;
  rest = strptime(rest + 1, "%H:%M:%S", &time);
  if (rest == nullptr) return std::nullopt;
  long double fraction = 0;
  if (*rest == '.') {
    long double digit = 0.1L;
    for (++rest; *rest >= '0' && *rest <= '9'; digit /= 10) fraction += digit * (*rest++ - '0');
  }
  std::tm zone = {};
  if (*rest != '\0') rest = strptime(rest, "%z", &zone);
  const int day = time.tm_mday;
  const std::time_t seconds = timegm(&time);
  if (rest == nullptr || *rest != '\0' || time.tm_mday != day) return std::nullopt;
  return seconds - zone.tm_gmtoff + fraction;
}

// In a long double, since a double holds the time since 1970 only to a quarter of a microsecond.
long double ArrivalUs(const TableFile& table, const TableRow& row, const ArrivalColumn& column,
                      bool is_dated) {
  const std::string cell(row.Cell(column.index));
  if (is_dated) {
    if (const auto seconds = ParseDateAndTime(cell)) return *seconds * 1e6L;
    table.Fail(row, fmt::format("the arrival is '{:.40}'; expected a date and time such as "
                                "2024-05-10 09:30:00.25, or a number in every row",
                                cell));
  }
  const long double us = static_cast<long double>(table.Number(row, column.index)) * column.unit_us;
  if (us < 0 || us > 1e6 * kMaxArrivalSeconds) {
    table.Fail(row,
               fmt::format("the arrival is '{:.40}'; expected 0 to {:.0f} seconds. For another "
                           "unit, name the column arrival_ms or arrival_us",
                           cell, kMaxArrivalSeconds));
  }
  return us;
}

}  // namespace

std::vector<Request> ReadRequestTrace(const std::string& path) {
  const TableFile table(
      path,
      [](const TableRow& row) { return FindArrivals(row) && FindInputs(row) && FindOutputs(row); },
      "the columns 'arrival_s', 'input_tokens' and 'output_tokens'");
  const ArrivalColumn arrivals = *FindArrivals(table.header());
  const size_t inputs = OnlyColumn(table, FindInputs);
  const size_t outputs = OnlyColumn(table, FindOutputs);
  const TableRow& first = table.rows().front();
  const bool is_dated = first.Cell(arrivals.index).find(':') != std::string_view::npos;
  const long double origin_us = ArrivalUs(table, first, arrivals, is_dated);

  std::vector<Request> requests;
  int64_t output_tokens = 0;
  for (const TableRow& row : table.rows()) {
    table.RefuseShiftedCells(row, std::max({arrivals.index, inputs, outputs}));
    requests.push_back(
        {row.line, static_cast<double>(ArrivalUs(table, row, arrivals, is_dated) - origin_us),
         table.Whole(row, inputs, 1, kMaxTokens), table.Whole(row, outputs, 1, kMaxTokens)});
    output_tokens += requests.back().output_tokens;
    if (output_tokens > kMaxOutputTokensInAll) {
      table.Fail(row, fmt::format("the trace has over {} output tokens", kMaxOutputTokensInAll));
    }
  }
  std::stable_sort(requests.begin(), requests.end(),
                   [](const Request& a, const Request& b) { return a.arrival_us < b.arrival_us; });
  const double earliest_us = requests.front().arrival_us;
  for (Request& request : requests) request.arrival_us -= earliest_us;
  return requests;
}

}  // namespace tpuvp::serving
