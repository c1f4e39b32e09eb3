#include "platform/analysis/report/report_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "models/arch/numerics/tensor.h"
#include "platform/analysis/report/arithmetic_report.h"
#include "platform/analysis/report/fast_report.h"
#include "platform/analysis/report/memory_report.h"
#include "platform/analysis/report/regions/region_lines.h"
#include "platform/analysis/report/summary_lines.h"
#include "platform/analysis/report/transformer_report.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr size_t kShownTensors = 8;

std::string Heading(const json::value& report) {
  std::string target = TextAt(report, "/chip/name");
  if (NumberAt(report, "/topology/chips") > 1) {
    std::string shape;
    for (const json::value& length : report.at_pointer("/topology/shape").as_array()) {
      shape += (shape.empty() ? "" : "x") + json::serialize(length);
    }
    target = fmt::format("{} {} chips", shape, target);
  }
  if (report.as_object().contains("schedule"))
    target += ", " + TextAt(report, "/schedule") + " schedule";
  std::string text = fmt::format("{} on {}{}\n", TextAt(report, "/program"), target,
                                 report.at("timing_only").as_bool() ? ", timing only" : "");
  const std::string description = TextAt(report, "/description");
  return description.empty() ? text : text + "  " + description + "\n";
}

std::string Time(const json::value& report) {
  const std::string status = TextAt(report, "/status");
  std::string time = fmt::format("{}, {} cycles", TimeText(NumberAt(report, "/time_us")),
                                 NumberText(NumberAt(report, "/cycles")));
  if (status == "failed") time += ", when it failed";
  if (status == "interrupted") time += ", when it was interrupted";
  const std::string text = Line("time", time);
  if (!report.as_object().contains("host")) return text;
  return text + Line("host", fmt::format("{} requests; median latency {}, of which {} on the chip",
                                         NumberAt(report, "/host/requests"),
                                         TimeText(NumberAt(report, "/host/latency_us/median")),
                                         TimeText(NumberAt(report, "/host/service_us/median"))));
}

std::string Transfers(const json::value& report) {
  const double argument_time_us = NumberAt(report, "/host_link/argument_time_us");
  const double result_time_us = NumberAt(report, "/host_link/result_time_us");
  if (argument_time_us + result_time_us == 0) return "";
  return Line("transfer", fmt::format("{} from the host and {} back, on top of that time",
                                      TimeText(argument_time_us), TimeText(result_time_us)));
}

std::string WattsText(double watts) {
  return watts < 9.5 ? fmt::format("{:.2f} W", watts) : fmt::format("{:.0f} W", watts);
}

std::string EnergyLine(const json::value& report) {
  return Line("energy", fmt::format("{:.4g} mJ; {} a chip, {} at the peak",
                                    NumberAt(report, "/energy_uj") / 1e3,
                                    WattsText(NumberAt(report, "/energy/mean_power_w")),
                                    WattsText(NumberAt(report, "/energy/peak_power_w"))));
}

std::string Utilisation(const json::value& report) {
  const auto at = [&](std::string_view pointer) { return NumberAt(report, pointer); };
  const double ns = std::max(at("/time_us") * 1e3, 1e-9);
  const double chips = at("/topology/chips");
  std::string text = Gauge("scalar", at("/units/scalar/utilisation"),
                           NumberText(at("/instructions")) + " instructions");
  if (at("/units/mxu/commands") > 0) {
    text += Gauge("mxu", at("/units/mxu/utilisation"),
                  fmt::format("{:.4g} Tops/s of useful work{}", 2e-3 * at("/mxu_macs") / ns / chips,
                              chips > 1 ? " a chip" : ""));
  }
  for (const auto& [name, unit] : report.at("units").as_object()) {
    const bool has_own_line = name == "scalar" || name == "mxu" || name == "dma";
    if (has_own_line || NumberAt(unit, "/commands") == 0) continue;
    text += Gauge(name, NumberAt(unit, "/utilisation"), "");
  }
  if (at("/units/dma/commands") > 0) {
    const double bytes = at("/memories/hbm/read_bytes") + at("/memories/hbm/written_bytes");
    text += Gauge("dma", at("/units/dma/busiest_utilisation"), "the busiest queue");
    text += Gauge("hbm", at("/memories/hbm/utilisation"),
                  fmt::format("{:.4g} GB/s a chip", bytes / ns / chips));
  }
  if (at("/links/busy_cycles") > 0) {
    text += Gauge("links", at("/links/utilisation"),
                  fmt::format("the busiest {:.1f}%", 100 * at("/links/busiest/0/utilisation")));
  }
  return text;
}

std::string Advice(const json::value& report) {
  const json::value* trials = report.as_object().if_contains("advice");
  if (trials == nullptr) return "";
  std::string text;
  for (const json::value& trial : trials->as_array()) {
    const std::string change = TextAt(trial, "/change");
    text += Line(text.empty() ? "advice" : "",
                 trial.as_object().contains("error")
                     ? fmt::format("{:>16} with {}: {}", "no run", change, TextAt(trial, "/error"))
                     : fmt::format("{:>10} {:4.2f}x with {}", TimeText(NumberAt(trial, "/time_us")),
                                   NumberAt(trial, "/speedup"), change));
  }
  return text;
}

std::string TensorText(const json::value& tensor) {
  Shape shape;
  for (const json::value& size : tensor.at("shape").as_array()) shape.push_back(size.as_int64());
  return TextAt(tensor, "/name") + ' ' + TextAt(tensor, "/type") + ShapeText(shape);
}

std::string Listing(std::string_view label, const std::vector<std::string>& items) {
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), kShownTensors); ++i) {
    text += Line(i == 0 ? label : "", items[i]);
  }
  if (items.size() <= kShownTensors) return text;
  return text + Line("", fmt::format("and {} more, in report.json", items.size() - kShownTensors));
}

std::string Tensors(const json::value& report) {
  std::vector<std::string> inputs;
  for (const json::value& tensor : report.at("arguments").as_array()) {
    if (!tensor.as_object().contains("from") || tensor.at("from") != "default") continue;
    inputs.push_back(TensorText(tensor) + " was not given, so it is seeded random");
  }
  std::vector<std::string> outputs;
  for (const char* role : {"results", "dumps"}) {
    for (const json::value& tensor : report.at(role).as_array()) {
      if (!tensor.as_object().contains("file")) continue;
      outputs.push_back(TensorText(tensor) + " in " + TextAt(tensor, "/file"));
    }
  }
  return Listing("inputs", inputs) + Listing("results", outputs);
}

std::string Faults(const json::value& report) {
  const json::value* faults = report.as_object().if_contains("faults");
  if (faults == nullptr) return "";
  std::vector<std::string> totals;
  for (const auto& member : faults->as_object()) {
    if (!member.value().is_number() || member.value().to_number<double>() == 0) continue;
    std::string name(member.key());
    std::replace(name.begin(), name.end(), '_', ' ');
    totals.push_back(json::serialize(member.value()) + ' ' + name);
  }
  std::vector<std::string> stories;
  for (const json::value& fault : faults->at("list").as_array()) {
    stories.push_back(TextAt(fault, "/text"));
  }
  return Line("faults", fmt::format("{}", fmt::join(totals, ", "))) + Listing("", stories);
}

std::string Remarks(const json::value& report) {
  std::string text;
  for (const json::value& notice : report.at("notices").as_array()) {
    text += Line("note", TextAt(notice, ""));
  }
  for (const json::value& verdict : report.at("expectations").as_array()) {
    text += Line(verdict.at("holds").as_bool() ? "checked" : "WRONG", TextAt(verdict, "/text"));
  }
  return text;
}

}  // namespace

std::string SummaryText(const json::object& report) {
  const json::value whole = report;
  return Heading(whole) + Time(whole) + TransformerLines(report) + Transfers(whole) +
         EnergyLine(whole) + Utilisation(whole) + MemoryLines(whole) + ArithmeticErrorLine(report) +
         RegionLines(whole) + LossLines(whole) + Advice(whole) + Faults(whole) +
         ShortcutLines(report) + Tensors(whole) + Remarks(whole);
}

}  // namespace tpuvp
