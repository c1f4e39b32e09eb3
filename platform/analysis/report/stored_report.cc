#include "platform/analysis/report/stored_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/stream_parser.hpp>

#include "platform/analysis/report/report.h"
#include "support/input_error.h"
#include "support/input_file.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr uint64_t kMaxReportBytes = 256 << 20;

// JSON has one kind of number, and a tool that rewrites a report may turn 2 into 2.0.
void MakeWholeNumbersIntegers(json::value& value) {
  if (json::object* object = value.if_object()) {
    for (auto& member : *object) MakeWholeNumbersIntegers(member.value());
  } else if (json::array* list = value.if_array()) {
    for (json::value& item : *list) MakeWholeNumbersIntegers(item);
  } else if (value.is_double()) {
    json::error_code inexact;
    const auto whole = value.to_number<int64_t>(inexact);
    if (!inexact) value = whole;
  }
}

json::value Parse(const std::string& path) {
  const std::string text = ReadInputText(path, kMaxReportBytes);
  json::stream_parser parser;
  json::error_code error;
  const size_t parsed = parser.write(text, error);
  if (!error) parser.finish(error);
  if (!error) return parser.release();
  throw InputError(path, 1 + std::count(text.begin(), text.begin() + parsed, '\n'),
                   "is not a run's report.json: " + error.message());
}

}  // namespace

StoredReport::StoredReport(std::string path) : path_(std::move(path)), root_(Parse(path_)) {
  MakeWholeNumbersIntegers(root_);
  const double schema = NumberAt(root_, "/schema");
  if (schema == kReportSchema) return;
  throw InputError(
      path_, fmt::format("has schema {}, but this tpuvp reads schema {}{}", schema, kReportSchema,
                         schema > kReportSchema ? "; it needs a later tpuvp" : ""));
}

const json::value& StoredReport::At(const json::value& part, std::string_view pointer) const {
  json::error_code error;
  const json::value* found = part.find_pointer(pointer, error);
  if (found == nullptr) Refuse(fmt::format("{} is missing", pointer));
  return *found;
}

double StoredReport::NumberAt(const json::value& part, std::string_view pointer) const {
  const json::value& value = At(part, pointer);
  if (!value.is_number()) Refuse(fmt::format("{} is not a number", pointer));
  return value.to_number<double>();
}

void StoredReport::Refuse(const std::string& cause) const {
  throw InputError(path_, "is not a run's report: " + cause);
}

}  // namespace tpuvp
