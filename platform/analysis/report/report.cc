#include "platform/analysis/report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <numeric>

#include "models/arch/chip/chip_values.h"
#include "models/arch/numerics/tensor.h"
#include "platform/analysis/report/activity_report.h"
#include "platform/analysis/report/arithmetic_report.h"
#include "platform/analysis/report/fast_report.h"
#include "platform/analysis/report/version.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr std::string_view kFailureKindNames[] = {"fault", "exit_status", "check", "deadlock",
                                                  "cycle_limit"};

json::object ChipReport(const ChipConfig& chip) {
  json::object report = {{"name", chip.name}};
  for (const ChipValue& row : ValuesOf(chip)) {
    json::value& table = report.emplace(row.table(), json::object()).first->value();
    std::visit([&](const auto& value) { table.as_object()[row.name()] = value; }, row.value);
  }
  return report;
}

json::object TopologyReport(const Topology& topology) {
  const std::vector<int> shape = topology.shape();
  json::array wraps;
  for (size_t axis = 0; axis < shape.size(); ++axis) wraps.emplace_back(topology.wraps(axis));
  return {{"chips", topology.chip_count()},
          {"shape", json::array(shape.begin(), shape.end())},
          {"wraps", wraps},
          {"twisted", topology.twisted()}};
}

json::object FailureReport(const Outcome& outcome) {
  const Failure& failure = *outcome.failure;
  return {{"kind", kFailureKindNames[static_cast<size_t>(failure.kind)]},
          {"cycle", failure.cycle},
          {"chip", failure.chip},
          {"core", failure.core},
          {"unit", failure.unit},
          {"message", outcome.failure_message}};
}

json::array TensorsReport(const RunRecord& run, TensorRole role) {
  json::array tensors;
  for (const auto& [declared, place] : run.tensors) {
    if (declared.role != role) continue;
    json::object tensor = {{"name", declared.name},
                           {"type", NameOf(declared.type)},
                           {"shape", json::array(declared.shape.begin(), declared.shape.end())}};
    if (!place.empty()) tensor[role == TensorRole::kArgument ? "from" : "file"] = place;
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}

json::object Spread(const RunRecord& run, std::vector<Cycle> cycles) {
  std::sort(cycles.begin(), cycles.end());
  const double sum = std::accumulate(cycles.begin(), cycles.end(), 0.0);
  return {{"mean", run.Microseconds(sum / cycles.size())},
          {"median", run.Microseconds(cycles[(cycles.size() - 1) / 2])},
          {"max", run.Microseconds(cycles.back())}};
}

json::object HostReport(const RunRecord& run) {
  std::vector<Cycle> latencies;
  std::vector<Cycle> services;
  Cycle free_since = 0;
  for (const RequestRecord& request : run.requests) {
    latencies.push_back(request.answer - request.arrival);
    services.push_back(request.signal - std::max(request.doorbell, free_since));
    free_since = request.signal;
  }
  return {{"requests", run.requests.size()},
          {"latency_us", Spread(run, latencies)},
          {"service_us", Spread(run, services)}};
}

json::object HostLinkReport(const RunRecord& run) {
  return {{"argument_bytes", run.argument_transfer.bytes},
          {"argument_time_us", run.Microseconds(run.argument_transfer.cycles)},
          {"result_bytes", run.result_transfer.bytes},
          {"result_time_us", run.Microseconds(run.result_transfer.cycles)}};
}

// A name picks a member of an object, and of a list the item with that index or that name.
const json::value* Member(const json::value& parent, std::string_view name, std::string& hint) {
  std::vector<std::string_view> names;
  if (const json::object* object = parent.if_object()) {
    for (const auto& [key, value] : *object) {
      if (std::string_view(key) == name) return &value;
      names.push_back(key);
    }
  } else if (const json::array* list = parent.if_array()) {
    for (size_t i = 0; i < list->size(); ++i) {
      const json::value& item = (*list)[i];
      const json::value* label = item.is_object() ? item.get_object().if_contains("name") : nullptr;
      if (label != nullptr) names.push_back(label->as_string());
      if (name == std::to_string(i) || (label != nullptr && names.back() == name)) return &item;
    }
  }
  hint = DidYouMean(name, names);
  return nullptr;
}

std::string RangeText(const ReportBound& bound) {
  if (!bound.max) return fmt::format("at least {}", *bound.min);
  if (!bound.min) return fmt::format("at most {}", *bound.max);
  if (bound.min == bound.max) return fmt::format("{}", *bound.min);
  return fmt::format("from {} to {}", *bound.min, *bound.max);
}

}  // namespace

std::string_view Version() { return TPUVP_VERSION; }

json::object MakeReport(const RunRecord& run) {
  const Outcome& outcome = run.outcome;
  json::object report = {
      {"schema", kReportSchema},
      {"tpuvp_version", Version()},
      {"program", run.program},
      {"description", run.description},
      {"status", outcome.failure   ? "failed"
                 : run.interrupted ? "interrupted"
                                   : "ok"},
      {"timing_only", run.timing_only},
      {"cycles", outcome.cycles},
      {"time_us", run.Microseconds(outcome.cycles)},
  };
  if (run.compiled) report["schedule"] = run.chip.compiler.schedule;
  if (outcome.failure) report["failure"] = FailureReport(outcome);
  AddActivity(run, report);
  AddArithmeticError(outcome, report);
  AddShortcuts(run, report);
  if (!run.requests.empty()) report["host"] = HostReport(run);
  report["host_link"] = HostLinkReport(run);
  report["notices"] = json::array(run.notices.begin(), run.notices.end());
  report["arguments"] = TensorsReport(run, TensorRole::kArgument);
  report["results"] = TensorsReport(run, TensorRole::kResult);
  report["dumps"] = TensorsReport(run, TensorRole::kDump);
  report["topology"] = TopologyReport(run.topology);
  report["overrides"] = json::array(run.overrides.begin(), run.overrides.end());
  report["defines"] = json::array(run.defines.begin(), run.defines.end());
  report["chip"] = ChipReport(run.chip);
  return report;
}

Verdict Judge(const ReportBound& bound, const json::object& report) {
  const json::value whole = report;
  const json::value* value = &whole;
  std::string hint;
  for (size_t start = 0; value != nullptr && start <= bound.path.size();) {
    const size_t end = std::min(bound.path.find('.', start), bound.path.size());
    value = Member(*value, std::string_view(bound.path).substr(start, end - start), hint);
    start = end + 1;
  }
  if (value == nullptr || !value->is_number()) {
    return {bound.place, /*holds=*/false,
            fmt::format("the report has no number '{}'{}", bound.path, hint)};
  }
  const auto number = value->to_number<double>();
  const bool holds = number >= bound.min.value_or(number) && number <= bound.max.value_or(number);

  const std::string shown = value->is_double() ? fmt::format("{:.5g}", number) : NumberText(number);
  std::string text = fmt::format("{} is {}", bound.path, shown);
  if (!holds) text += ", but must be " + RangeText(bound);
  if (holds && bound.min != bound.max) text += ", " + RangeText(bound);
  return {bound.place, holds, text};
}

void AddVerdicts(const std::vector<Verdict>& verdicts, json::object& report) {
  json::array list;
  for (const Verdict& verdict : verdicts) {
    list.push_back(json::object{{"holds", verdict.holds}, {"text", verdict.text}});
    if (!verdict.holds && report["status"] == "ok") report["status"] = "wrong";
  }
  report["expectations"] = std::move(list);
}

}  // namespace tpuvp
