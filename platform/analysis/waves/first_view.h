#pragma once

#include <vector>

#include "platform/analysis/stalls/program_names.h"
#include "platform/analysis/waves/wave_selection.h"
#include "traces/viewers/wave_view.h"

namespace tpuvp {

// Each takes all the signals of a waveform that has been written, sorted.

// One column's weights, activations and sums, and the bottom row that shows the skew.
void ArrangeWavefront(const std::vector<WaveSignal*>& signals, const WavefrontChoice& choice,
                      WaveView& view);

// For the first few chips: what each unit does and why it waits, and in closed groups the rest.
void ArrangeUnits(const std::vector<WaveSignal*>& signals, bool is_open, WaveView& view);

// Labels the rows of semaphores with the names by which waits show them.
void NameSemaphores(const ProgramNames& names, int cores_per_chip, WaveView& view);

}  // namespace tpuvp
