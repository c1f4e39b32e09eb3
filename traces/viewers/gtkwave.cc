#include "traces/viewers/gtkwave.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "traces/formats/wave_variables.h"

namespace tpuvp {
namespace {

// GTKWave's flags for a row.
constexpr uint32_t kHexadecimal = 0x2;
constexpr uint32_t kDecimal = 0x4;
constexpr uint32_t kRightJustified = 0x20;
constexpr uint32_t kBlank = 0x200;
constexpr uint32_t kCollapsed = 0x1000;
constexpr uint32_t kFiltered = 0x2000;
constexpr uint32_t kClosed = 0x400000;
constexpr uint32_t kGroupBegin = 0x800000;
constexpr uint32_t kGroupEnd = 0x1000000;
constexpr int kOrange = 2;

// At zoom -Z, GTKWave draws 2^Z units of time in 200 pixels.
constexpr double kZoomPixels = 200;
constexpr double kWavePixels = 1050;

std::string RowText(const WaveView::Row& row, std::string_view colour_filter) {
  using Style = WaveView::Row::Style;
  const WaveSignal& signal = *row.signal;
  const bool is_activity = row.style == Style::kActivity;
  std::string text =
      fmt::format("@{:x}\n", (row.style == Style::kHexadecimal ? kHexadecimal : kDecimal) |
                                 kRightJustified | (is_activity ? kFiltered : 0));
  if (is_activity) text += fmt::format("^1 {}\n", colour_filter);
  if (row.style == Style::kWarning) text += fmt::format("[color] {}\n", kOrange);

  // GTKWave shows only what follows the last dot, and a brace would end the label.
  std::string label = row.label;
  std::replace_if(
      label.begin(), label.end(),
      [](unsigned char letter) { return letter == '.' || letter == '}' || letter < ' '; }, ' ');
  const bool is_vector = is_activity || (signal.kind == SignalKind::kNumber && signal.bits > 1);
  return text + fmt::format("+{{{}}} {}.{}{}{}\n", label, kTopScope, signal.path,
                            is_activity ? kTwinSuffix : "",
                            is_vector ? fmt::format("[{}:0]", signal.bits - 1) : "");
}

}  // namespace

std::string GtkwaveSaveFile(const WaveView& view, const GtkwaveFiles& files) {
  const double zoom =
      std::log2(std::max(1.0, (view.to_ps - view.from_ps) * kZoomPixels / kWavePixels));
  std::string text = fmt::format(
      "[dumpfile] \"{0}\"\n[savefile] \"{1}\"\n[timestart] {2}\n[size] 1400 900\n*{3:.6f} -1\n"
      "[signals_width] 240\n[sst_expanded] 0\n@{4:x}\n+{{{6}}} {5}.{6}\n",
      files.waveform, files.save_file, view.from_ps, -zoom, kDecimal | kRightJustified, kTopScope,
      kCycleVariable);
  for (const auto& [title, rows, is_open] : view.groups) {
    text += fmt::format("@{:x}\n-{}\n", kBlank | kGroupBegin | (is_open ? 0 : kClosed), title);
    for (const WaveView::Row& row : rows) text += RowText(row, files.colour_filter);
    text += fmt::format("@{:x}\n-{}\n", kBlank | kGroupEnd | (is_open ? 0 : kClosed | kCollapsed),
                        title);
  }
  return text;
}

}  // namespace tpuvp
