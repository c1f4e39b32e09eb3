#pragma once

#include <string>

#include "traces/viewers/wave_view.h"

namespace tpuvp {

// A command file that adds the view's open groups to a waveform that Surfer has loaded.
std::string SurferCommands(const WaveView& view);

}  // namespace tpuvp
