#include "platform/studies/cases/study_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/analysis/report/report.h"
#include "platform/analysis/report/summary_lines.h"
#include "platform/analysis/report/version.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

using Cells = std::vector<std::string>;

// Its title, then a cell for each case.
void AppendColumn(const Cells& column, Cells& rows) {
  size_t width = 0;
  for (const std::string& cell : column) width = std::max(width, cell.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    rows[row] += fmt::format("  {:>{}}", column[row], width);
  }
}

std::string TableOfCases(const json::array& cases, const std::vector<CaseColumn>& columns) {
  Cells rows(cases.size() + 1);
  for (const auto& varied : cases.front().at("varied").as_object()) {
    Cells cells = {TextAt(json::value(varied.key()), "")};
    for (const json::value& one : cases) {
      cells.push_back(TextAt(one.at("varied").at(varied.key()), ""));
    }
    AppendColumn(cells, rows);
  }
  for (const CaseColumn& column : columns) {
    Cells cells = {std::string(column.title)};
    bool is_shown = false;
    for (const json::value& one : cases) {
      json::error_code missing;
      const json::value* number = one.find_pointer(column.pointer, missing);
      is_shown |= number != nullptr;
      cells.push_back(number == nullptr
                          ? "-"
                          : fmt::format("{:.{}f}", column.scale * number->to_number<double>(),
                                        column.decimals));
    }
    if (is_shown) AppendColumn(cells, rows);
  }
  std::string text;
  for (const std::string& row : rows) text += row + '\n';
  return text;
}

}  // namespace

json::object StudyReport(const StudyFile& file, int schema, size_t run_count, json::array cases) {
  for (size_t number = 0; number < cases.size(); ++number) {
    json::object varied;
    for (size_t key = 0; key < file.varied_keys.size(); ++key) {
      varied[file.varied_keys[key]] = file.cases[number][key];
    }
    cases[number].as_object()["varied"] = std::move(varied);
  }
  json::object report = {{"schema", schema},  {"tpuvp_version", Version()},
                         {"file", file.path}, {"description", file.description},
                         {"status", "ok"},    {"runs", run_count}};
  report["cases"] = std::move(cases);
  std::vector<Verdict> verdicts;
  for (const ReportBound& bound : file.expected) verdicts.push_back(Judge(bound, report));
  AddVerdicts(verdicts, report);
  return report;
}

std::string UnmetExpectations(const StudyFile& file, const json::object& report) {
  std::string text;
  for (size_t i = 0; i < file.expected.size(); ++i) {
    const json::value& verdict = report.at("expectations").at(i);
    if (verdict.at("holds").as_bool()) continue;
    text += fmt::format("{}: {}\n", file.expected[i].place, TextAt(verdict, "/text"));
  }
  return text;
}

std::string StudySummary(const json::object& report, const std::vector<CaseColumn>& columns,
                         std::string (*details)(const json::value& one_case)) {
  std::string text = TextAt(report.at("file"), "") + '\n';
  const std::string description = TextAt(report.at("description"), "");
  if (!description.empty()) text += "  " + description + '\n';
  const json::array& cases = report.at("cases").as_array();
  text += cases.size() == 1 ? details(cases.front()) : TableOfCases(cases, columns);
  const size_t expectations = report.at("expectations").as_array().size();
  if (expectations > 0 && report.at("status") == "ok") {
    text += Line("checked", fmt::format("every expectation holds, of {}", expectations));
  }
  return text;
}

}  // namespace tpuvp
