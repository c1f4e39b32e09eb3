#include "platform/analysis/waves/first_view.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstdio>
#include <string>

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

WaveView::Row::Style StyleOf(const WaveSignal& signal) {
  using Style = WaveView::Row::Style;
  if (Matches("*.state", signal)) return Style::kActivity;
  if (Matches("*.@(wait|trap)", signal)) return Style::kWarning;
  const bool is_address = Matches("*.@(pc|address|registers.*|csrs.*)", signal);
  return is_address ? Style::kHexadecimal : Style::kPlain;
}

// A row's label is its path after the prefix.
void AddGroup(const std::string& title, const std::string& prefix, const Signals& signals,
              bool is_open, WaveView& view) {
  if (signals.empty()) return;
  WaveView::Group& group = view.groups.emplace_back(WaveView::Group{title, {}, is_open});
  for (const WaveSignal* signal : signals) {
    group.rows.push_back({signal, signal->path.substr(prefix.size()), StyleOf(*signal)});
  }
}

std::string ScopeOf(const WaveSignal& signal) {
  return signal.path.substr(0, signal.path.rfind('.'));
}

// Queues that never ran, and texts that never showed, would push the others off the screen.
Signals TakeUnused(Signals& signals) {
  std::vector<std::string> patterns;
  for (const WaveSignal* signal : signals) {
    if (signal->kind != SignalKind::kText || signal->last.texts_so_far > 0) continue;
    const std::string wait = ScopeOf(*signal) + ".wait";
    const bool has_waited = std::any_of(signals.begin(), signals.end(), [&](const auto* other) {
      return other->path == wait && other->last.texts_so_far > 0;
    });
    const bool is_whole_queue = Matches("*.command", *signal) && !has_waited;
    patterns.push_back(is_whole_queue ? ScopeOf(*signal) + ".*" : signal->path);
  }
  return Take(signals, patterns);
}

// Queue by queue, in the order in which data flows.
Signals TakeQueues(Signals& signals) {
  std::vector<std::string> patterns;
  for (const std::string core : {"*.core0.", "*.core1."}) {
    for (const char* unit : {"scalar", "dma*", "mxu*", "vector"}) {
      for (const WaveSignal* signal : signals) {
        if (!Matches(core + unit + ".*", *signal)) continue;
        const std::string first = ScopeOf(*signal) + ".state";
        if (std::find(patterns.begin(), patterns.end(), first) != patterns.end()) continue;
        for (const char* name :
             {".state", ".wait", ".trap", ".function", ".pc", ".command", ".line"}) {
          patterns.push_back(ScopeOf(*signal) + name);
        }
      }
    }
  }
  return Take(signals, patterns);
}

void ArrangeChip(const std::string& chip, Signals signals, bool is_open, WaveView& view) {
  const std::string prefix = chip + '.';
  const Signals sockets = Take(signals, {"*.sockets.*"});
  const Signals registers = Take(signals, {"*.registers.*", "*.csrs.*"});
  const Signals unused = TakeUnused(signals);
  Signals units = TakeQueues(signals);
  for (const WaveSignal* shared : Take(signals, {"*.ici.*.state", "*.hbm.*"}))
    units.push_back(shared);
  AddGroup(chip, prefix, units, is_open, view);
  // These are there only if the user asked for them.
  AddGroup(chip + " sockets", prefix, sockets, is_open, view);
  AddGroup(chip + " registers", prefix, registers, is_open, view);
  AddGroup(chip + " regions", prefix, Take(signals, {"*.region"}), /*is_open=*/false, view);
  AddGroup(chip + " semaphores", prefix, Take(signals, {"*.semaphores.*"}), /*is_open=*/false,
           view);
  AddGroup(chip + " levels", prefix, signals, /*is_open=*/false, view);
  AddGroup(chip + " unused", prefix, unused, /*is_open=*/false, view);
}

}  // namespace

void ArrangeWavefront(const std::vector<WaveSignal*>& signals, const WavefrontChoice& choice,
                      WaveView& view) {
  const std::string prefix = choice.Prefix();
  const std::string rows = fmt::format("{}row[0-{}].", prefix, kArrangedCells - 1);
  const std::string cols = fmt::format("col[0-{}].", kArrangedCells - 1);
  Signals corner;
  std::copy_if(
      signals.begin(), signals.end(), std::back_inserter(corner),
      [&](const WaveSignal* signal) { return Matches(prefix + "*." + cols + "*", *signal); });
  const auto add = [&](const std::string& title, const std::string& pattern, bool is_open) {
    AddGroup(title, prefix, Take(corner, {pattern}), is_open, view);
  };
  add("weights of column 0", rows + "col0.weight", /*is_open=*/true);
  add("activations enter", rows + "col0.activation", /*is_open=*/true);
  add("sums flow down", rows + "col0.sum", /*is_open=*/true);
  add("results leave", prefix + "out." + cols + "result", /*is_open=*/true);
  add("cells at work", rows + cols + "valid", /*is_open=*/false);
}

void ArrangeUnits(const std::vector<WaveSignal*>& signals, bool is_open, WaveView& view) {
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
    ArrangeChip(chip, own, is_open && chip == chips.front().first, view);
  }
  AddGroup("run", "", of_the_run, /*is_open=*/true, view);
}

void NameSemaphores(const ProgramNames& names, int cores_per_chip, WaveView& view) {
  for (WaveView::Group& group : view.groups) {
    for (WaveView::Row& row : group.rows) {
      int chip = 0;
      int core = 0;
      int semaphore = 0;
      if (std::sscanf(row.signal->path.c_str(), "chip%d.core%d.semaphores.s%d", &chip, &core,
                      &semaphore) != 3) {
        continue;
      }
      row.label = fmt::format("core{}.{}", core,
                              names.NameOf(PeerOf(chip, core, cores_per_chip), semaphore));
    }
  }
}

}  // namespace tpuvp
