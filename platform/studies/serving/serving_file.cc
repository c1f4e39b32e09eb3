#include "platform/studies/serving/serving_file.h"

#include <set>

#include "platform/run/scenario/toml_field.h"

namespace tpuvp::serving {
namespace {

constexpr int kServingFormat = 1;
constexpr int64_t kMaxBatch = 1 << 16;

// A number, or a list in any order.
std::vector<int64_t> ReadSizes(const TomlField& field, int64_t max) {
  if (!field.node.is_array()) return {field.AsInteger(1, max)};
  std::set<int64_t> sizes;
  for (const toml::node& item : *field.node.as_array()) {
    sizes.insert(TomlField{item, field.name}.AsInteger(1, max));
  }
  if (sizes.empty()) field.Refuse("a list with at least one size");
  return {sizes.begin(), sizes.end()};
}

BucketSizes ReadBuckets(const TomlField& table, Phase phase) {
  table.AllowOnly({"batches", "tokens"});
  BucketSizes sizes;
  sizes.tokens = ReadSizes(table.Require("tokens"), kMaxTokens);
  if (phase == Phase::kPrefill && !table.Find("batches")) {
    sizes.batches.push_back(1);
  } else {
    sizes.batches = ReadSizes(table.Require("batches"), kMaxBatch);
  }
  return sizes;
}

double ReadUnitUs(const TomlField& field) {
  for (const auto& [name, unit_us] : {std::pair("s", 1e6), {"ms", 1e3}, {"us", 1.0}}) {
    if (field.node.value<std::string>() == name) return unit_us;
  }
  field.Refuse(R"("s", "ms" or "us")");
}

ServingCase ReadCase(const TomlField& top) {
  ServingCase result;
  const TomlField program_file = top.Require("program");
  result.program.place = program_file.place();
  result.program.scenario.program = program_file.AsPath();
  ReadTarget(top, result.program.scenario);
  ReadDefines(top, result.program.scenario.defines);
  if (const auto trace = top.Find("trace")) result.trace = trace->AsPath();
  if (const auto unit = top.Find("arrival_unit")) result.arrival_unit_us = ReadUnitUs(*unit);
  if (const auto speedup = top.Find("speedup")) result.speedup = speedup->AsReal(0.001, 1e9);
  if (const auto price = top.Find("chip_hour_price"))
    result.chip_hour_price = price->AsReal(0, 1e9);
  result.policy.prefill = ReadBuckets(top.Require("prefill"), Phase::kPrefill);
  result.policy.decode = ReadBuckets(top.Require("decode"), Phase::kDecode);
  if (const auto tokens = top.Find("kv_cache_tokens")) {
    result.policy.kv_cache_tokens = tokens->AsInteger(1, kMaxBatch * kMaxTokens);
  }
  return result;
}

}  // namespace

ServingFile ReadServingFile(const std::string& path) {
  ServingFile file;
  file.study =
      ReadStudyFile(path, kServingFormat,
                    {"chip", "topology", "set", "program", "defines", "trace", "arrival_unit",
                     "speedup", "kv_cache_tokens", "chip_hour_price", "prefill", "decode"},
                    [&](const TomlField& top) { file.cases.push_back(ReadCase(top)); });
  return file;
}

}  // namespace tpuvp::serving
