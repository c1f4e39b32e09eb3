#include "platform/analysis/waves/first_view.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

namespace tpuvp {
namespace {

constexpr size_t kArrangedChips = 8;
constexpr int kArrangedCells = 8;

using Signals = std::vector<const WaveSignal*>;

bool Matches(const std::string& pattern, const WaveSignal& signal) {
  return fnmatch(pattern.c_str(), signal.path.c_str(), FNM_EXTMATCH) == 0;
}

// Moves out those that match, in the order of the patterns.
Signals Take(Signals& signals, const std::vector<std::string>& patterns) {
  Signals taken;
  for (const std::string& pattern : patterns) {
    const auto matching =
        std::stable_partition(signals.begin(), signals.end(),
                              [&](const WaveSignal* signal) { return !Matches(pattern, *signal); });
    taken.insert(taken.end(), matching, signals.end());
    signals.erase(matching, signals.end());
  }
  return taken;
}

void ArrangeChip(const std::string& chip, Signals signals, bool is_open, GtkwaveLayout& layout) {
  // Queues that never ran would push the others off the screen.
  Signals unused;
  for (const WaveSignal* signal : Signals(signals)) {
    if (!Matches("*.command", *signal) || signal->texts_so_far > 0) continue;
    const Signals queue = Take(signals, {signal->path.substr(0, signal->path.rfind('.')) + ".*"});
    unused.insert(unused.end(), queue.begin(), queue.end());
  }
  const std::string prefix = chip + '.';
  layout.AddGroup(chip, prefix,
                  Take(signals, {"*.scalar.@(state|pc)", "*.dma*.state", "*.mxu*.state",
                                 "*.vector.state", "*.ici.*.state", "*.hbm.*", "*.command"}),
                  is_open);
  layout.AddGroup(chip + " regions", prefix, Take(signals, {"*.region"}), /*is_open=*/false);
  layout.AddGroup(chip + " waits", prefix, Take(signals, {"*.wait", "*.semaphores.*"}),
                  /*is_open=*/false);
  layout.AddGroup(chip + " levels", prefix, signals, /*is_open=*/false);
  layout.AddGroup(chip + " unused", prefix, unused, /*is_open=*/false);
}

}  // namespace

void ArrangeWavefront(const std::vector<WaveSignal*>& signals, const WavefrontChoice& choice,
                      GtkwaveLayout& layout) {
  const std::string prefix = choice.Prefix();
  const std::string rows = fmt::format("{}row[0-{}].", prefix, kArrangedCells - 1);
  const std::string cols = fmt::format("col[0-{}].", kArrangedCells - 1);
  Signals corner;
  std::copy_if(
      signals.begin(), signals.end(), std::back_inserter(corner),
      [&](const WaveSignal* signal) { return Matches(prefix + "*." + cols + "*", *signal); });
  const auto add = [&](std::string_view title, const std::string& pattern, bool is_open) {
    layout.AddGroup(title, prefix, Take(corner, {pattern}), is_open);
  };
  add("weights of column 0", rows + "col0.weight", /*is_open=*/true);
  add("activations enter", rows + "col0.activation", /*is_open=*/true);
  add("sums flow down", rows + "col0.sum", /*is_open=*/true);
  add("results leave", prefix + "out." + cols + "result", /*is_open=*/true);
  add("cells at work", rows + cols + "valid", /*is_open=*/false);
}

void ArrangeUnits(const std::vector<WaveSignal*>& signals, bool is_open, GtkwaveLayout& layout) {
  std::vector<std::pair<std::string, Signals>> chips;
  Signals of_the_run;
  for (const WaveSignal* signal : signals) {
    const std::string& path = signal->path;
    const size_t dot = path.find('.');
    if (dot == std::string::npos) of_the_run.push_back(signal);
    if (dot == std::string::npos || path.find(".array.") != std::string::npos) continue;
    if (chips.empty() || path.compare(0, dot, chips.back().first) != 0) {
      if (chips.size() == kArrangedChips) continue;
      chips.push_back({path.substr(0, dot), {}});
    }
    chips.back().second.push_back(signal);
  }
  for (const auto& [chip, own] : chips) {
    ArrangeChip(chip, own, is_open && chip == chips.front().first, layout);
  }
  layout.AddGroup("run", "", of_the_run, /*is_open=*/true);
}

}  // namespace tpuvp
