#pragma once

#include <string>
#include <string_view>

#include "traces/viewers/wave_view.h"

namespace tpuvp {

// The names of three files that lie in one folder.
struct GtkwaveFiles {
  std::string_view waveform;
  std::string_view save_file;
  std::string_view colour_filter;
};

std::string GtkwaveSaveFile(const WaveView& view, const GtkwaveFiles& files);

// A save file can colour a row's values only through such a file, and only if they are numbers.
inline constexpr std::string_view kGtkwaveColourFilter =
    "# How GTKWave shows a tpuvp state\n"
    "0 ?gray20?idle\n"
    "1 ?green4?busy\n"
    "2 ?red3?stalled\n";

}  // namespace tpuvp
