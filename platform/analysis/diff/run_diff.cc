#include "platform/analysis/diff/run_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace tpuvp {
namespace {

constexpr size_t kShownRows = 20;
constexpr std::string_view kTotalColumns = "  {:<34} {:>15} {:>15} {:>9}\n";
constexpr std::string_view kOperationColumns = "  {:>12} {:>12} {:>12}  {}\n";

// Whole numbers in full; otherwise to a thousandth.
std::string Figure(double number) {
  return number == std::floor(number) ? fmt::format("{:.0f}", number)
                                      : fmt::format("{:.3f}", number);
}

std::string Change(double before, double after) {
  if (before == 0) return "new";
  const double percent = 100 * (after - before) / before;
  return std::abs(percent) < 0.05 ? fmt::format("{:+.1g}%", percent)
                                  : fmt::format("{:+.1f}%", percent);
}

template <typename Key, typename Value>
std::set<Key> KeysOf(const std::map<Key, Value>& first, const std::map<Key, Value>& second) {
  std::set<Key> keys;
  for (const auto* map : {&first, &second}) {
    for (const auto& entry : *map) keys.insert(entry.first);
  }
  return keys;
}

template <typename Key, typename Value>
const Value* Find(const std::map<Key, Value>& map, const Key& key) {
  const auto place = map.find(key);
  return place == map.end() ? nullptr : &place->second;
}

std::string Settings(const RunSummary& before, const RunSummary& after, size_t most) {
  std::string text;
  size_t changed = 0;
  for (const std::string& key : KeysOf(before.settings, after.settings)) {
    const auto value_in = [&](const RunSummary& run) {
      const std::string* value = Find(run.settings, key);
      return value ? *value : "-";
    };
    if (value_in(before) == value_in(after) || ++changed > most) continue;
    text += fmt::format("  {:<34} {:>15} {:>15}\n", key, value_in(before), value_in(after));
  }
  if (changed > most) text += fmt::format("  and {} more; see --all\n", changed - most);
  if (text.empty()) return "";
  return fmt::format("\n{:<36} {:>15} {:>15}\n", "chip", "before", "after") + text;
}

std::string Totals(const RunSummary& before, const RunSummary& after) {
  std::string text;
  for (size_t i = 0; i < std::min(before.totals.size(), after.totals.size()); ++i) {
    const auto& [label, was] = before.totals[i];
    const double is = after.totals[i].second;
    if (was != is)
      text += fmt::format(kTotalColumns, label, Figure(was), Figure(is), Change(was, is));
  }
  if (text.empty()) return "";
  return fmt::format("\n{:<36} {:>15} {:>15} {:>9}\n", "totals", "before", "after", "change") +
         text;
}

// "bound hbm -> mxu, HBM bytes -50.0%"
std::string Causes(const OperationSummary& before, const OperationSummary& after) {
  std::string text;
  const auto add = [&](const std::string& cause) { text += (text.empty() ? "" : ", ") + cause; };
  const auto add_change = [&](const std::string& label, double was, double is) {
    if (was != is) add(label + ' ' + Change(was, is));
  };
  if (before.bound != after.bound) add(fmt::format("bound {} -> {}", before.bound, after.bound));
  add_change("MACs", before.macs, after.macs);
  add_change("HBM bytes", before.hbm_bytes, after.hbm_bytes);
  add_change("sent bytes", before.sent_bytes, after.sent_bytes);
  if (before.detail != after.detail) add("other detail");
  return text;
}

// A sum must not pass for the time of the one operation whose shapes it shows.
std::string LabelOf(const OperationSummary& operation) {
  if (operation.count == 1) return operation.label;
  return fmt::format("{} and {} more of that name", operation.label, operation.count - 1);
}

struct OperationRow {
  double change_us;
  std::string text;
};

std::vector<OperationRow> ChangedOperations(const RunSummary& before, const RunSummary& after) {
  std::vector<OperationRow> rows;
  for (const auto& key : KeysOf(before.operations, after.operations)) {
    const OperationSummary* was = Find(before.operations, key);
    const OperationSummary* is = Find(after.operations, key);
    const double change_us = (is ? is->time_us : 0) - (was ? was->time_us : 0);
    const std::string causes = !was ? "added" : !is ? "removed" : Causes(*was, *is);
    if (change_us == 0 && causes.empty()) continue;
    const auto time = [](const OperationSummary* operation) {
      return operation ? fmt::format("{:.3f}", operation->time_us) : "-";
    };
    rows.push_back(
        {change_us,
         fmt::format(kOperationColumns, time(was), time(is), fmt::format("{:+.3f}", change_us),
                     LabelOf(is ? *is : *was) + (causes.empty() ? "" : ": " + causes))});
  }
  std::stable_sort(rows.begin(), rows.end(), [](const OperationRow& a, const OperationRow& b) {
    return std::abs(a.change_us) > std::abs(b.change_us);
  });
  return rows;
}

// The changes add up to that of the run's time.
std::string Operations(const RunSummary& before, const RunSummary& after, size_t most) {
  const std::vector<OperationRow> rows = ChangedOperations(before, after);
  if (rows.empty()) return "";
  const auto summed_row = [](double change_us, const std::string& label) {
    return fmt::format(kOperationColumns, "", "", fmt::format("{:+.3f}", change_us), label);
  };
  std::string text = "\noperations, by own time (us)\n" +
                     fmt::format(kOperationColumns, "before", "after", "change", "name");
  double smaller_us = 0;
  double outside_us = after.time_us - before.time_us;
  for (size_t i = 0; i < rows.size(); ++i) {
    outside_us -= rows[i].change_us;
    if (i < most) text += rows[i].text;
    if (i >= most) smaller_us += rows[i].change_us;
  }
  if (rows.size() > most) {
    text +=
        summed_row(smaller_us, fmt::format("in {} smaller changes; see --all", rows.size() - most));
  }
  if (std::abs(outside_us) >= 0.0005) text += summed_row(outside_us, "outside operations");
  return text;
}

}  // namespace

std::string DiffText(const RunSummary& before, const RunSummary& after, bool lists_all) {
  const size_t most = lists_all ? SIZE_MAX : kShownRows;
  const std::string changes =
      Settings(before, after, most) + Totals(before, after) + Operations(before, after, most);
  return fmt::format("before  {}\nafter   {}\n{}", before.heading, after.heading,
                     changes.empty() ? "\nNo chip key, total or operation changed.\n" : changes);
}

}  // namespace tpuvp
