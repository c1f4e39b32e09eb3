#include "platform/scenario/scenario.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "models/arch/input_file.h"
#include "models/arch/spelling.h"
#include "models/arch/toml_input.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

constexpr int kScenarioFormat = 1;
constexpr uint64_t kMaxScenarioBytes = 16 << 20;
constexpr int64_t kMaxRequests = 1 << 24;
constexpr double kMaxDelayNs = 1e9;

// A value of the file under its dotted name. Each conversion throws InputError if it does not suit.
struct Field {
  const toml::node& node;
  std::string name;

  std::string place() const { return PlaceOf(node); }

  [[noreturn]] void Refuse(std::string_view expectation) const {
    throw InputError(place(), fmt::format("{} must be {}, not {}", name, expectation, Quote(node)));
  }

  const toml::table& AsTable() const {
    if (!node.is_table()) Refuse("a table");
    return *node.as_table();
  }

  Field Child(std::string_view key, const toml::node& value) const {
    return {value, name.empty() ? std::string(key) : fmt::format("{}.{}", name, key)};
  }

  std::optional<Field> Find(std::string_view key) const {
    const toml::node* value = AsTable().get(key);
    return value == nullptr ? std::nullopt : std::optional(Child(key, *value));
  }

  Field Require(std::string_view key) const {
    if (const auto field = Find(key)) return *field;
    throw InputError(place(), Child(key, node).name + " is missing");
  }

  void AllowOnly(const std::vector<std::string_view>& keys) const {
    for (const auto& [key, value] : AsTable()) {
      if (std::find(keys.begin(), keys.end(), key.str()) != keys.end()) continue;
      const std::string hint = DidYouMean(key, keys);
      throw InputError(PlaceOf(value),
                       fmt::format("unknown key '{}'{}", Child(key, value).name,
                                   hint.empty() ? "; expected " + Alternatives(keys) : hint));
    }
  }

  std::string AsText() const {
    if (!node.is_string()) Refuse("text in quotes");
    return node.as_string()->get();
  }
  PlacedText AsPlacedText() const { return {AsText(), place()}; }

  std::string AsPath() const {
    if (AsText().empty()) Refuse("the name of a file");
    return (fs::path(*node.source().path).parent_path() / AsText()).lexically_normal();
  }

  std::vector<std::string> AsNames() const {
    if (!node.is_array()) return {AsText()};
    std::vector<std::string> names;
    for (const toml::node& item : *node.as_array()) names.push_back(Field{item, name}.AsText());
    return names;
  }

  bool AsFlag() const {
    if (!node.is_boolean()) Refuse("true or false");
    return node.as_boolean()->get();
  }

  Number AsNumber() const {
    if (node.is_integer()) return node.as_integer()->get();
    if (!node.is_floating_point()) Refuse("a number");
    return node.as_floating_point()->get();
  }

  double AsReal(double min, double max) const {
    const Number value = AsNumber();
    if (!(value >= min && value <= max)) Refuse(fmt::format("a number from {} to {}", min, max));
    return value;
  }

  int64_t AsInteger(int64_t min, int64_t max) const {
    const Number value = AsNumber();
    if (!(value >= min && value <= max) || value != std::floor(value)) {
      Refuse(fmt::format("a whole number from {} to {}", min, max));
    }
    return value;
  }

  // As it would be typed after the = of an option.
  std::string AsOptionText() const {
    if (node.is_string()) return AsText();
    if (!node.is_number() && !node.is_boolean()) Refuse("a number, true, false or text");
    return Quote(node);
  }
};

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

// A path may be one quoted key or several nested ones.
void ReadBounds(const Field& table, const std::string& prefix, std::vector<ReportBound>& bounds) {
  for (const auto& [key, value] : table.AsTable()) {
    const Field field = table.Child(key, value);
    const std::string path = prefix + std::string(key.str());
    if (field.AsTable().is_homogeneous(toml::node_type::table)) {
      ReadBounds(field, path + '.', bounds);
      continue;
    }
    field.AllowOnly({"min", "max"});
    if (field.AsTable().empty()) throw InputError(field.place(), path + " needs a min or a max");
    ReportBound& bound = bounds.emplace_back(ReportBound{path, field.place()});
    if (const auto min = field.Find("min")) bound.min = min->AsReal(-1e30, 1e30);
    if (const auto max = field.Find("max")) bound.max = max->AsReal(-1e30, 1e30);
  }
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
  if (const auto output = table.Find("output")) expect.output = output->AsPlacedText();
  if (const auto failure = table.Find("failure")) expect.failure = failure->AsPlacedText();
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

void ReadSettings(const Field& table, const std::string& prefix, std::vector<Setting>& settings) {
  for (const auto& [key, value] : table.AsTable()) {
    const Field field = table.Child(key, value);
    const std::string name = prefix + std::string(key.str());
    if (value.is_table()) {
      ReadSettings(field, name + '.', settings);
    } else {
      settings.push_back({name, field.AsOptionText(), field.place()});
    }
  }
}

void ReadTarget(const Field& top, Scenario& scenario) {
  if (const auto chip = top.Find("chip")) {
    scenario.chip = {IsChipFile(chip->AsText()) ? chip->AsPath() : chip->AsText(), chip->place()};
  }
  if (const auto topology = top.Find("topology")) scenario.topology = topology->AsPlacedText();
  if (const auto settings = top.Find("set")) ReadSettings(*settings, "", scenario.settings);
}

}  // namespace

Scenario ReadScenario(const std::string& path) {
  const toml::table file = ParseToml(ReadInputText(path, kMaxScenarioBytes), path, kScenarioFormat);
  const Field top = {file, ""};
  if (file.contains("extends") || file.contains("mxu")) {
    throw InputError(path, "is a chip file, not a scenario; give it with --chip");
  }
  top.AllowOnly({"format", "description", "chip", "topology", "firmware", "timing_only",
                 "max_cycles", "set", "defines", "inputs", "host", "expect"});
  Scenario scenario;
  scenario.firmware = top.Require("firmware").AsPath();
  ReadTarget(top, scenario);
  if (const auto field = top.Find("description")) scenario.description = field->AsText();
  if (const auto field = top.Find("timing_only")) scenario.timing_only = field->AsFlag();
  if (const auto field = top.Find("max_cycles"))
    scenario.max_cycles = field->AsInteger(1, INT64_MAX);
  if (const auto defines = top.Find("defines")) {
    for (const auto& [name, value] : defines->AsTable()) {
      const Field field = defines->Child(name, value);
      scenario.defines.emplace_back(
          name.str(), value.is_boolean() ? std::to_string(field.AsFlag()) : field.AsOptionText());
    }
  }
  if (const auto inputs = top.Find("inputs")) {
    for (const auto& [name, value] : inputs->AsTable()) {
      scenario.inputs.emplace(name.str(), ReadSource(inputs->Child(name, value)));
    }
  }
  if (const auto field = top.Find("host")) scenario.host = ReadHost(*field);
  if (const auto field = top.Find("expect")) scenario.expect = ReadExpectations(*field);
  return scenario;
}

}  // namespace tpuvp
