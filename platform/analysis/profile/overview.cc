#include "platform/analysis/profile/overview.h"

#include <fmt/core.h>

#include <boost/json/value.hpp>
#include <cmath>
#include <utility>

#include "models/arch/timing/matmul_timing.h"
#include "platform/analysis/profile/command_text.h"

namespace tpuvp {
namespace {

namespace json = boost::json;

constexpr size_t kMaxSpans = 8192;

json::object SpansData(const SpanList& list) {
  json::array numbers;
  json::array texts(1, "");
  std::map<const std::string*, size_t> indices{{nullptr, 0}};
  Cycle last_end = 0;
  for (const auto& [interval, busy_cycles, region, text, parts] : list.spans()) {
    const auto [index, is_new] = indices.try_emplace(text, texts.size());
    if (is_new) texts.emplace_back(*text);
    numbers.insert(numbers.end(),
                   {static_cast<int64_t>(interval.start - last_end), interval.end - interval.start,
                    busy_cycles, region, index->second, parts});
    last_end = interval.end;
  }
  return {{"numbers", std::move(numbers)}, {"texts", std::move(texts)}};
}

json::object RowData(std::string_view group, std::string_view name, std::string_view unit,
                     const SpanList& busy, const SpanList& waits = {}) {
  return {{"group", group},
          {"name", name},
          {"unit", unit},
          {"spans", SpansData(busy)},
          {"waits", SpansData(waits)}};
}

std::string_view UnitOf(const Row& row) {
  if (row.kind == Row::Kind::kOperations) return "operations";
  if (row.kind == Row::Kind::kLink) return "links";
  return InfoOf(UnitKindOf(row.index)).name;
}

json::array PathRows(const std::vector<PathStep>& path) {
  std::map<std::string_view, SpanList> units;
  Cycle start = 0;
  for (const PathStep& step : path) {
    units[NameOf(step.cause).unit].Add({start, step.end}, step.region);
    start = step.end;
  }
  json::array rows;
  for (const auto& [unit, list] : units) rows.push_back(RowData("path", unit, unit, list));
  return rows;
}

// What one chip can do in a second. The MXUs have a rate for each format that the run used, and one
// for its mix of them.
json::object Roofs(const RunRecord& run) {
  Work work;
  for (const auto& [id, region] : run.outcome.regions) work += region.work;
  if (work.mxu_macs == 0) {
    const bool has_bf16 = PeakMacsPerCycle(run.chip.mxu, ArrayFormat::kBf16) > 0;
    work.products[static_cast<size_t>(has_bf16 ? ArrayFormat::kBf16 : ArrayFormat::kInt8)] = 1;
  }
  const ChipConfig& chip = run.chip;
  const double core_hz = 1e6 * chip.core.clock_mhz * chip.core.count;
  json::object formats;
  double products = 0;
  double seconds = 0;
  for (size_t format = 0; format < work.products.size(); ++format) {
    const double macs_a_second =
        core_hz * chip.mxu.count * PeakMacsPerCycle(chip.mxu, static_cast<ArrayFormat>(format));
    if (work.products[format] == 0) continue;
    formats[kArrayFormatNames[format]] = 2 * macs_a_second;
    products += work.products[format];
    seconds += work.products[format] / macs_a_second;
  }
  const VectorConfig& vector = chip.vector;
  const double vectors_a_cycle = vector.alu_slots + vector.load_slots + vector.store_slots +
                                 1 / vector.transcendental_cycles + 1 / vector.cross_lane_cycles;
  return {{"mxu_formats", std::move(formats)},
          {"mxu_ops", 2 * products / seconds},
          {"vector_ops", core_hz * vector.lanes * vector.sublanes * vectors_a_cycle},
          {"hbm_bytes", 1e9 * chip.hbm.bandwidth_gb_s}};
}

}  // namespace

void SpanList::Add(Interval interval, uint64_t region,
                   const std::function<std::string()>& describe) {
  if (Append({interval, interval.end - interval.start, region, nullptr, 1}) && describe) {
    spans_.back().text = &*texts_.insert(describe()).first;
  }
  while (spans_.size() > kMaxSpans) {
    resolution_cycles_ = std::max<Cycle>(resolution_cycles_ + resolution_cycles_ / 2, 2);
    for (const Span& span : std::exchange(spans_, {})) Append(span);
  }
}

bool SpanList::Append(const Span& span) {
  if (spans_.empty() || span.interval.end - spans_.back().interval.start > resolution_cycles_) {
    spans_.push_back(span);
    return true;
  }
  Span& last = spans_.back();
  const bool is_busier = span.busy_cycles > last.busy_cycles;
  if (is_busier) {
    last.region = span.region;
    last.text = span.text;
  }
  last.interval.end = span.interval.end;
  last.busy_cycles += span.busy_cycles;
  last.parts += span.parts;
  return is_busier;
}

void Overview::Busy(const Row& row, Interval interval, uint64_t region, const Command* command) {
  if (row.chip != chip_) return;
  if (command == nullptr) return rows_[row].busy.Add(interval, region);
  rows_[row].busy.Add(interval, region, [this, command] {
    return fmt::format("{}\nat {}\n{}", BriefText(*command),
                       names_.LineOf(command->id.core, command->pc), TrafficText(command->work));
  });
}

void Overview::Stalled(const Row& row, Interval interval, const Stall& stall) {
  if (row.chip != chip_) return;
  rows_[row].waits.Add(interval, stall.region, [this, &stall] { return names_.Describe(stall); });
}

json::object Overview::PageData(const RunRecord& run, const std::vector<Series>& counters,
                                const std::vector<PathStep>& path) const {
  json::array rows = PathRows(path);
  for (const auto& [row, spans] : rows_) {
    const bool names_core = run.chip.core.count > 1 && row.kind == Row::Kind::kQueue;
    rows.push_back(RowData(names_core ? fmt::format("core {}", row.core) : "", row.Name(),
                           UnitOf(row), spans.busy, spans.waits));
  }
  json::array levels;
  for (const Series& series : counters) {
    // The page shows the power that the report takes its peak from.
    if (series.chip != chip_ || series.unit == "W") continue;
    json::array thousandths;
    for (const double value : series.values) thousandths.emplace_back(std::llround(1e3 * value));
    levels.push_back(json::object{{"name", series.name},
                                  {"unit", series.unit},
                                  {"window_cycles", series.window_cycles},
                                  {"thousandths", std::move(thousandths)}});
  }
  json::object vector_ops;
  for (const auto& [id, region] : run.outcome.regions) {
    vector_ops[std::to_string(id)] = region.work.vector_ops;
  }
  return {{"chip", chip_},
          {"rows", std::move(rows)},
          {"levels", std::move(levels)},
          {"roofs", Roofs(run)},
          {"vector_ops", std::move(vector_ops)}};
}

}  // namespace tpuvp
