#include "platform/studies/serving/request_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <string_view>

#include "support/input_error.h"
#include "support/input_file.h"
#include "support/spelling.h"
#include "support/table_file.h"

namespace tpuvp::serving {
namespace {

constexpr int64_t kMaxOutputTokensInAll = 10'000'000'000;
// Seconds since 1970 are between these, and milliseconds since then are not.
constexpr double kMinEpochSeconds = 1e9;
constexpr double kMaxArrivalSeconds = 1e10;
// A spreadsheet may save a date of this century as its number of days.
constexpr double kMinSpreadsheetDays = 36526;
constexpr double kMaxSpreadsheetDays = 73051;
constexpr double kSecondUs = 1e6;
constexpr double kMillisecondUs = 1e3;

// `unit_us` is what the name says.
std::optional<size_t> FindArrivals(const TableRow& header, std::optional<double>& unit_us) {
  constexpr std::pair<const char*, std::optional<double>> kUnits[] = {
      {"s", kSecondUs}, {"seconds", kSecondUs}, {"ms", kMillisecondUs},
      {"us", 1},        {"utc", std::nullopt},  {"", std::nullopt}};
  for (const char* name :
       {"arrival", "arrival time", "arrived at", "arrival timestamp", "timestamp", "time"}) {
    for (const auto& [suffix, suffix_us] : kUnits) {
      const std::optional<size_t> index = header.Find({std::string(name) + suffix});
      if (!index) continue;
      // Find skips a micro sign or a mu, as it does punctuation.
      const std::string& title = header.cells[*index];
      const bool is_micro =
          title.find("\u00b5") != title.npos || title.find("\u03bc") != title.npos;
      unit_us = is_micro ? 1 : suffix_us;
      return index;
    }
  }
  return std::nullopt;
}

std::optional<size_t> FindInputs(const TableRow& header) {
  return header.Find({"input_tokens", "prompt_tokens", "context_tokens", "request_tokens",
                      "num_prefill_tokens", "input_length", "prompt_size"});
}

std::optional<size_t> FindOutputs(const TableRow& header) {
  return header.Find({"output_tokens", "completion_tokens", "generated_tokens", "response_tokens",
                      "num_decode_tokens", "output_length", "token_size"});
}

bool IsTraceHeader(const TableRow& row) {
  std::optional<double> unit_us;
  return FindArrivals(row, unit_us) && FindInputs(row) && FindOutputs(row);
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

enum class TraceFormat : uint8_t { kTable, kJsonLines };

// Gathers the requests of either format, and then settles the unit of their arrivals.
class TraceBuilder {
 public:
  TraceBuilder(const std::string& path, const TableRow& header, TraceFormat format,
               std::optional<double> given_unit_us)
      : path_(path), header_(header), format_(format) {
    arrivals = *FindArrivals(header, unit_us_);
    inputs = OnlyColumn(FindInputs);
    outputs = OnlyColumn(FindOutputs);
    if (unit_us_ && given_unit_us && unit_us_ != given_unit_us) {
      Fail(header.line,
           fmt::format("'{}' names another unit than 'arrival_unit'", header.cells[arrivals]));
    }
    if (!unit_us_) unit_us_ = given_unit_us;
  }

  // The first request decides.
  bool IsDated(std::string_view arrival) {
    if (!origin_) is_dated_ = arrival.find(':') != arrival.npos;
    return is_dated_;
  }

  long double SecondsOfDate(int64_t line, std::string_view text) const {
    if (const auto seconds = ParseDateAndTime(std::string(text))) return *seconds;
    Fail(line, fmt::format("the arrival is '{:.40}'; expected a date and time such as "
                           "2024-05-10 09:30:00.25, or a number in every row",
                           text));
  }

  // In a long double, since a double holds the time since 1970 only to a quarter of a microsecond.
  void Add(int64_t line, long double arrival, int64_t input_tokens, int64_t output_tokens) {
    if (!origin_) origin_ = arrival;
    if (arrival < 0) Fail(line, "the arrival is negative");
    if (arrival > latest_) std::tie(latest_, latest_line_) = std::pair(arrival, line);
    all_whole_ = all_whole_ && arrival == std::floor(arrival);
    if (output_tokens == 0) {
      ++trace_.failed_requests;
      return;
    }
    if (input_tokens == 0)
      Fail(line, fmt::format("'{}' is 0, but the request has an answer", header_.cells[inputs]));
    if ((output_tokens_ += output_tokens) > kMaxOutputTokensInAll) {
      Fail(line, fmt::format("the trace has over {} output tokens", kMaxOutputTokensInAll));
    }
    trace_.requests.push_back(
        {line, static_cast<double>(arrival - *origin_), input_tokens, output_tokens});
  }

  RequestTrace Finish() {
    std::vector<Request>& requests = trace_.requests;
    if (requests.empty()) Fail(header_.line, "every request failed: none has an output token");
    const double unit_us = UnitUs();
    if (latest_ * unit_us > kMaxArrivalSeconds * kSecondUs) {
      Fail(latest_line_,
           fmt::format("the arrival is over {:.0f} seconds. For another unit, name the "
                       "column arrival_ms or arrival_us",
                       kMaxArrivalSeconds));
    }
    std::stable_sort(requests.begin(), requests.end(), [](const Request& a, const Request& b) {
      return a.arrival_us < b.arrival_us;
    });
    const double earliest = requests.front().arrival_us;
    for (Request& request : requests)
      request.arrival_us = (request.arrival_us - earliest) * unit_us;
    return std::move(trace_);
  }

  [[noreturn]] void Fail(int64_t line, const std::string& cause) const {
    throw InputError(path_, line, cause);
  }

  // Columns.
  size_t arrivals = 0;
  size_t inputs = 0;
  size_t outputs = 0;

 private:
  // Either of two such columns could be meant.
  size_t OnlyColumn(std::optional<size_t> (*find)(const TableRow&)) const {
    const size_t column = *find(header_);
    TableRow others = header_;
    others.cells[column].clear();
    if (const std::optional<size_t> other = find(others)) {
      Fail(header_.line, fmt::format("'{:.40}' and '{:.40}' name the same column; rename one",
                                     header_.cells[column], header_.cells[*other]));
    }
    return column;
  }

  // Publishers count a bare "timestamp" in different units, so their columns must tell which.
  double UnitUs() const {
    if (is_dated_) return kSecondUs;
    if (unit_us_) return *unit_us_;
    const std::string name = PlainName(header_.cells[arrivals]);
    const std::string input_name = PlainName(header_.cells[inputs]);
    const bool is_since_1970 = latest_ >= kMinEpochSeconds && latest_ <= kMaxArrivalSeconds;
    const bool is_burstgpt = name == "timestamp" && input_name == "requesttokens";
    const bool is_splitwise = name == "arrivaltimestamp" && input_name == "promptsize";
    const bool like_mooncake = name == "timestamp" && input_name == "inputlength";
    if (is_since_1970 || is_burstgpt || is_splitwise || latest_ == 0) return kSecondUs;
    if (!all_whole_ && *origin_ >= kMinSpreadsheetDays && latest_ <= kMaxSpreadsheetDays) {
      Fail(header_.line,
           fmt::format("'{0}' may hold a spreadsheet's days; save them as dates such as "
                       "2024-05-10 09:30:00.25, or name the column arrival_s",
                       header_.cells[arrivals]));
    }
    if (format_ == TraceFormat::kJsonLines) {
      const size_t mooncake_keys = header_.Find({"hash_ids"}) ? 4 : 3;
      if (like_mooncake && all_whole_ && header_.cells.size() == mooncake_keys)
        return kMillisecondUs;
    } else if (name.find("timestamp") == name.npos && name != "time") {
      return kSecondUs;
    }
    Fail(header_.line,
         fmt::format("the unit of '{0}' is unclear; name it {0}_s, {0}_ms or {0}_us, or give the "
                     "serving file an 'arrival_unit'",
                     header_.cells[arrivals]));
  }

  std::string path_;
  TableRow header_;
  TraceFormat format_;
  std::optional<double> unit_us_;
  // Until Finish, arrivals are in the file's unit, from that of its first row.
  RequestTrace trace_;
  std::optional<long double> origin_;
  long double latest_ = 0;
  int64_t latest_line_ = 0;
  int64_t output_tokens_ = 0;
  bool is_dated_ = false;
  bool all_whole_ = true;
};

RequestTrace ReadTraceTable(const std::string& path, std::optional<double> unit_us) {
  std::optional<TraceBuilder> trace;
  const auto add = [&](const TableFile& table, const TableRow& row) {
    if (!trace) trace.emplace(path, table.header(), TraceFormat::kTable, unit_us);
    table.RefuseShiftedCells(row, std::max({trace->arrivals, trace->inputs, trace->outputs}));
    const std::string_view cell = row.Cell(trace->arrivals);
    const long double arrival = trace->IsDated(cell) ? trace->SecondsOfDate(row.line, cell)
                                                     : table.Number(row, trace->arrivals);
    const int64_t input_tokens = table.Whole(row, trace->inputs, 0, kMaxTokens);
    trace->Add(row.line, arrival, input_tokens, table.Whole(row, trace->outputs, 0, kMaxTokens));
  };
  const TableFile table(path, IsTraceHeader,
                        "the columns 'arrival_s', 'input_tokens' and 'output_tokens'", add);
  return trace->Finish();
}

void AddJsonRequest(const boost::json::object& request, int64_t line, const TableRow& keys,
                    TraceBuilder& trace) {
  const auto number = [&](size_t column) {
    const boost::json::value* value = request.if_contains(keys.cells[column]);
    if (!value || !value->is_number()) {
      trace.Fail(line, fmt::format("'{}' {}", keys.cells[column],
                                   value ? "must be a number" : "is missing"));
    }
    return value->to_number<double>();
  };
  const auto tokens = [&](size_t column) {
    const double count = number(column);
    if (count < 0 || count > kMaxTokens || count != std::floor(count)) {
      trace.Fail(line, fmt::format("'{}' is {}; expected a whole number from 0 to {}",
                                   keys.cells[column], count, kMaxTokens));
    }
    return static_cast<int64_t>(count);
  };
  const boost::json::value* given = request.if_contains(keys.cells[trace.arrivals]);
  const std::string text = given && given->is_string() ? given->get_string().c_str() : "";
  const long double arrival =
      trace.IsDated(text) ? trace.SecondsOfDate(line, text) : number(trace.arrivals);
  const int64_t input_tokens = tokens(trace.inputs);
  trace.Add(line, arrival, input_tokens, tokens(trace.outputs));
}

RequestTrace ReadTraceLines(const std::string& path, std::optional<double> unit_us) {
  const std::string text = ReadInputText(path, kMaxStreamedTableBytes);
  std::optional<TraceBuilder> trace;
  TableRow keys;
  std::string_view rest = text;
  for (int64_t line = 1; !rest.empty(); ++line) {
    const std::string_view one = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(one.size());
    rest.remove_prefix(rest.rfind("\r\n", 0) == 0 ? 2 : std::min<size_t>(rest.size(), 1));
    if (one.find_first_not_of(" \t") == one.npos) continue;
    boost::json::error_code error;
    const boost::json::value request = boost::json::parse({one.data(), one.size()}, error);
    if (!request.is_object()) {
      throw InputError(
          path, line,
          "expected one request a line, as a JSON object" + (error ? ": " + error.message() : ""));
    }
    if (!trace) {
      keys.line = line;
      for (const auto& member : request.get_object()) keys.cells.emplace_back(member.key());
      if (!IsTraceHeader(keys)) {
        throw InputError(path, line,
                         "expected the keys 'arrival_s', 'input_tokens' and 'output_tokens'");
      }
      trace.emplace(path, keys, TraceFormat::kJsonLines, unit_us);
    }
    AddJsonRequest(request.get_object(), line, keys, *trace);
  }
  if (!trace) throw InputError(path, 1, "has no requests");
  return trace->Finish();
}

}  // namespace

RequestTrace ReadRequestTrace(const std::string& path, std::optional<double> unit_us) {
  const std::string extension = LowerCase(std::filesystem::path(path).extension().string());
  const bool is_json = extension == ".jsonl" || extension == ".ndjson" || extension == ".json";
  return is_json ? ReadTraceLines(path, unit_us) : ReadTraceTable(path, unit_us);
}

}  // namespace tpuvp::serving
