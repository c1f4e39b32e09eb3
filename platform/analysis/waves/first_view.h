#pragma once

#include <vector>

#include "platform/analysis/waves/wave_selection.h"
#include "traces/gtkwave_layout.h"

namespace tpuvp {

// Each takes all of a waveform's signals, sorted.

// One column's weights, activations and sums, and the bottom row that shows the skew.
void ArrangeWavefront(const std::vector<WaveSignal*>& signals, const WavefrontChoice& choice,
                      GtkwaveLayout& layout);

// For the first few chips: what each unit does, and in closed groups the rest.
void ArrangeUnits(const std::vector<WaveSignal*>& signals, bool is_open, GtkwaveLayout& layout);

}  // namespace tpuvp
