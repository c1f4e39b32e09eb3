#include "traces/gtkwave_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tpuvp {
namespace {

// GTKWave's flags for a row.
constexpr uint32_t kHexadecimal = 0x2;
constexpr uint32_t kDecimal = 0x4;
constexpr uint32_t kRightJustified = 0x20;
constexpr uint32_t kBlank = 0x200;
constexpr uint32_t kCollapsed = 0x1000;
constexpr uint32_t kClosed = 0x400000;
constexpr uint32_t kGroupBegin = 0x800000;
constexpr uint32_t kGroupEnd = 0x1000000;

// At zoom -Z, GTKWave draws 2^Z units of time in 200 pixels.
constexpr double kZoomPixels = 200;
constexpr double kWavePixels = 1050;

bool EndsWith(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

std::string Row(const WaveSignal& signal, std::string label) {
  // GTKWave shows only what follows the last dot.
  std::replace(label.begin(), label.end(), '.', ' ');
  const bool is_vector = signal.kind == SignalKind::kNumber && signal.bits > 1;
  const uint32_t base = EndsWith(signal.path, ".pc") ? kHexadecimal : kDecimal;
  return fmt::format("@{:x}\n+{{{}}} tpu.{}{}\n", base | kRightJustified, label, signal.path,
                     is_vector ? fmt::format("[{}:0]", signal.bits - 1) : "");
}

}  // namespace

GtkwaveLayout::GtkwaveLayout(std::string_view wave_name, std::string_view save_name,
                             uint64_t from_ps, uint64_t to_ps) {
  const double zoom = std::log2(std::max(1.0, (to_ps - from_ps) * kZoomPixels / kWavePixels));
  text_ = fmt::format(
      "[dumpfile] \"{}\"\n[savefile] \"{}\"\n[timestart] {}\n[size] 1400 900\n*{:.6f} -1\n"
      "[signals_width] 240\n[sst_expanded] 0\n@{:x}\n+{{cycle}} tpu.cycle\n",
      wave_name, save_name, from_ps, -zoom, kDecimal | kRightJustified);
}

void GtkwaveLayout::AddGroup(std::string_view title, std::string_view prefix,
                             const std::vector<const WaveSignal*>& signals, bool is_open) {
  if (signals.empty()) return;
  text_ += fmt::format("@{:x}\n-{}\n", kBlank | kGroupBegin | (is_open ? 0 : kClosed), title);
  for (const WaveSignal* signal : signals) {
    text_ += Row(*signal, signal->path.substr(prefix.size()));
  }
  text_ +=
      fmt::format("@{:x}\n-{}\n", kBlank | kGroupEnd | (is_open ? 0 : kClosed | kCollapsed), title);
}

}  // namespace tpuvp
