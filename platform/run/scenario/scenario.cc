#include "platform/run/scenario/scenario.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "platform/run/scenario/toml_field.h"
#include "support/input_file.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

constexpr int kScenarioFormat = 1;
constexpr uint64_t kMaxScenarioBytes = 16 << 20;
constexpr int64_t kMaxRequests = 1 << 24;
constexpr double kMaxDelayNs = 1e9;

using Field = TomlField;

void AppendValues(const Field& field, size_t axis, TensorSource::Literal& literal) {
  const toml::array* list = field.node.as_array();
  if (axis == literal.shape.size()) {
    literal.values.push_back(field.node.is_boolean() ? field.AsFlag() : field.AsNumber());
  } else if (list == nullptr || static_cast<int64_t>(list->size()) != literal.shape[axis]) {
    field.Refuse(fmt::format("made of lists of {} like its first", literal.shape[axis]));
  } else {
    for (const toml::node& item : *list) AppendValues({item, field.name}, axis + 1, literal);
  }
}

TensorSource::Literal ReadLiteral(const Field& field) {
  TensorSource::Literal literal;
  for (const toml::array* list = field.node.as_array(); list != nullptr;) {
    literal.shape.push_back(list->size());
    list = list->empty() ? nullptr : list->front().as_array();
  }
  AppendValues(field, 0, literal);
  return literal;
}

TensorSource::Random ReadRandom(const Field& field) {
  field.AllowOnly({"uniform", "integers", "seed"});
  const bool whole = field.Find("integers").has_value();
  if (whole == field.Find("uniform").has_value()) {
    throw InputError(field.place(), field.name + " needs one of uniform and integers");
  }
  const Field range = field.Require(whole ? "integers" : "uniform");
  const auto [shape, bounds] = ReadLiteral(range);
  const auto is_bound = [&](Number value) {
    return std::isfinite(value) && (!whole || value == std::floor(value));
  };
  if (shape != Shape{2} || !is_bound(bounds[0]) || !is_bound(bounds[1]) || bounds[0] > bounds[1]) {
    range.Refuse("[low, high]");
  }
  const auto seed = field.Find("seed");
  return {{static_cast<double>(bounds[0]), static_cast<double>(bounds[1]), whole},
          static_cast<uint64_t>(seed ? seed->AsInteger(0, INT64_MAX) : 0)};
}

TensorSource ReadSource(const Field& field) {
  if (field.node.is_string()) return {TensorSource::File{field.AsPath()}, field.place()};
  if (field.node.is_table()) return {ReadRandom(field), field.place()};
  return {ReadLiteral(field), field.place()};
}

ExpectedResult ReadExpectedResult(std::string_view name, const Field& field) {
  ExpectedResult expected = {std::string(name), field.place()};
  if (!field.node.is_table()) {
    expected.values = ReadSource(field);
    return expected;
  }
  field.AllowOnly({"values", "reference", "rtol", "atol"});
  if (field.Find("values").has_value() == field.Find("reference").has_value()) {
    throw InputError(field.place(), field.name + " needs one of values and reference");
  }
  if (const auto values = field.Find("values")) expected.values = ReadSource(*values);
  if (const auto reference = field.Find("reference")) expected.reference = reference->AsText();
  if (const auto rtol = field.Find("rtol")) expected.rtol = rtol->AsReal(0, 1);
  if (const auto atol = field.Find("atol")) expected.atol = atol->AsReal(0, 1e30);
  return expected;
}

PlacedText ReadTextToFind(const Field& field) {
  if (field.AsText().empty()) field.Refuse("some text to look for");
  return field.AsPlacedText();
}

Expectations ReadExpectations(const Field& table) {
  table.AllowOnly({"results", "report", "output", "failure"});
  Expectations expect;
  if (const auto results = table.Find("results")) {
    for (const auto& [name, value] : results->AsTable()) {
      expect.results.push_back(ReadExpectedResult(name, results->Child(name, value)));
    }
  }
  if (const auto report = table.Find("report")) ReadBounds(*report, "", expect.report);
  if (const auto output = table.Find("output")) expect.output = ReadTextToFind(*output);
  if (const auto failure = table.Find("failure")) expect.failure = ReadTextToFind(*failure);
  return expect;
}

HostPlan ReadHost(const Field& table) {
  table.AllowOnly({"requests", "doorbell", "mailbox", "sends", "receives", "interval_ns"});
  HostPlan host = {table.place(), table.Require("requests").AsInteger(1, kMaxRequests),
                   table.Require("doorbell").AsInteger(1, UINT16_MAX),
                   table.Require("mailbox").AsText()};
  if (const auto field = table.Find("sends")) host.sends = field->AsNames();
  if (const auto field = table.Find("receives")) host.receives = field->AsNames();
  if (const auto field = table.Find("interval_ns"))
    host.interval_ns = field->AsReal(0, kMaxDelayNs);
  return host;
}

FaultSpec::Value ReadFaultValue(std::string_view key, const Field& field) {
  FaultSpec::Value value = {field.place()};
  if (key == "kind" || key == "tensor" || key == "link") {
    value.text = field.AsText();
  } else if (key == "speed") {
    value.real = field.AsReal(0.001, 1);
  } else if (key == "loss") {
    value.real = field.AsReal(0, 0.9);
  } else if (key == "per_million_cycles") {
    value.real = field.AsReal(1e-12, 1e6);
  } else if (key != "element") {
    value.integer = field.AsInteger(0, INT64_MAX);
  } else if (const toml::array* indices = field.node.as_array()) {
    for (const toml::node& index : *indices) {
      value.indices.push_back(Field{index, field.name}.AsInteger(0, INT64_MAX));
    }
  } else {
    field.Refuse("a list of indices, such as [2, 0]");
  }
  return value;
}

FaultSpec ReadFault(const Field& table) {
  const std::vector<std::string_view> kinds(std::begin(kFaultKindNames), std::end(kFaultKindNames));
  const Field kind = table.Require("kind");
  const auto found = std::find(kinds.begin(), kinds.end(), kind.AsText());
  if (found == kinds.end()) kind.Refuse(Alternatives(kinds));
  FaultSpec spec = {static_cast<FaultKind>(found - kinds.begin()), table.place()};
  table.AllowOnly(FaultKeysOf(spec.kind));
  for (const auto& [key, value] : table.AsTable()) {
    spec.values.emplace(key.str(), ReadFaultValue(key.str(), table.Child(key, value)));
  }
  return spec;
}

std::vector<FaultSpec> ReadFaults(const Field& list, bool has_host) {
  if (!list.node.is_array()) list.Refuse("a list of tables, each under [[faults]]");
  std::vector<FaultSpec> specs;
  for (const toml::node& table : *list.node.as_array()) {
    const FaultSpec& spec = specs.emplace_back(ReadFault({table, list.name}));
    if (has_host && spec.kind == FaultKind::kHbmFlip) {
      throw InputError(spec.place, "an hbm_flip cannot be used with a [host] that serves requests");
    }
  }
  return specs;
}

std::vector<int64_t> ReadNumbersOf(const Field& table, std::string_view key) {
  const std::optional<Field> list = table.Find(key);
  if (!list) return {};
  const toml::array* items = list->node.as_array();
  if (items == nullptr || items->empty()) list->Refuse("a list of numbers, such as [0, 2]");
  std::vector<int64_t> numbers;
  for (const toml::node& item : *items)
    numbers.push_back(Field{item, list->name}.AsInteger(0, INT32_MAX));
  return numbers;
}

std::vector<FirmwareSpec> ReadFirmware(const Field& list) {
  if (!list.node.is_array()) list.Refuse("a list of tables, each under [[firmware]]");
  std::vector<FirmwareSpec> specs;
  for (const toml::node& node : *list.node.as_array()) {
    const Field table = {node, list.name};
    table.AllowOnly({"program", "defines", "chips", "cores"});
    specs.push_back({table.place(),
                     table.Require("program").AsPaths(),
                     {},
                     ReadNumbersOf(table, "chips"),
                     ReadNumbersOf(table, "cores")});
    ReadDefines(table, specs.back().defines);
  }
  return specs;
}

}  // namespace

Scenario ReadScenario(const std::string& path) {
  const toml::table file = ParseToml(ReadInputText(path, kMaxScenarioBytes), path, kScenarioFormat);
  const Field top = {file, ""};
  if (file.contains("extends") || file.contains("mxu")) {
    throw InputError(path, "is a chip file, not a scenario; give it with --chip");
  }
  if (file.contains("pod")) throw InputError(path, "describes a fleet; give it to `tpuvp fleet`");
  if (file.contains("trace"))
    throw InputError(path, "describes a server; give it to `tpuvp serve`");
  top.AllowOnly({"format", "description", "chip", "topology", "program", "firmware", "timing_only",
                 "max_cycles", "set", "defines", "inputs", "host", "faults", "expect"});
  Scenario scenario;
  const std::vector<std::string> sources = top.Require("program").AsPaths();
  scenario.program = sources.front();
  scenario.more_sources.assign(sources.begin() + 1, sources.end());
  ReadTarget(top, scenario);
  if (const auto field = top.Find("description")) scenario.description = field->AsText();
  if (const auto field = top.Find("timing_only")) scenario.timing_only = field->AsFlag();
  if (const auto field = top.Find("max_cycles"))
    scenario.max_cycles = field->AsInteger(1, INT64_MAX);
  ReadDefines(top, scenario.defines);
  if (const auto field = top.Find("firmware")) scenario.firmware = ReadFirmware(*field);
  if (const auto inputs = top.Find("inputs")) {
    for (const auto& [name, value] : inputs->AsTable()) {
      scenario.inputs.emplace(name.str(), ReadSource(inputs->Child(name, value)));
    }
  }
  if (const auto field = top.Find("host")) scenario.host = ReadHost(*field);
  if (const auto field = top.Find("faults")) {
    scenario.faults = ReadFaults(*field, scenario.host.has_value());
  }
  if (const auto field = top.Find("expect")) scenario.expect = ReadExpectations(*field);
  if (scenario.timing_only && !scenario.expect.results.empty()) {
    throw InputError(scenario.expect.results.front().place,
                     "a scenario that is timing_only has no results to check");
  }
  return scenario;
}

}  // namespace tpuvp
