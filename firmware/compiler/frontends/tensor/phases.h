#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "firmware/compiler/frontends/tensor/layout.h"

// A window over a dilated input meets real elements at only some of its taps, and which ones
// repeats with a period. The outputs at one place in that period are a phase, and a phase is a
// window over the input as it is stored.

namespace tpuvp::compiler {

// Neighbouring phases that read the same input elements, each with taps of its own.
struct PhaseRun {
  int64_t phases = 1;
  // Of each phase.
  int64_t places = 0;
  int64_t taps = 0;
  int64_t first_output = 0;
  int64_t first_input = 0;  // Negative in the padding.
  int64_t first_tap = 0;
  int64_t tap_per_phase = 0;
};

// Along one dimension, for phase f, place p and tap t of a run:
//   output[first_output + f + p * period] +=
//       input[first_input + p * input_per_place + t * input_per_tap] *
//       kernel[first_tap + f * tap_per_phase + t * tap_step]
struct Phases {
  int64_t outputs = 0;
  int64_t period = 1;
  int64_t input_per_place = 1;
  int64_t input_per_tap = 1;
  int64_t tap_step = 1;
  // Outputs that are in none are zero.
  std::vector<PhaseRun> runs;

  // What the runs read beyond the ends of the input.
  Padding PaddingOf(int64_t input_size) const;
};

Phases PhasesOf(const Tensor& input, int dimension, const Window& window);

// One run for each dimension.
using Runs = std::vector<PhaseRun>;
Shape SizesOf(const Runs& runs, int64_t PhaseRun::*size);

// Calls `add` with every choice of runs, on what the call before gave. The first call gets a tensor
// like `fill`, which holds its value wherever no run will write.
Tensor AddEachRun(const std::vector<Phases>& phases, const Tensor& fill,
                  const std::function<Tensor(const Tensor&, const Runs&)>& add);

// As Update, with `part` in the order of `result`, so that a part that is the whole needs no copy.
// The terms of each position stand major first, and name every dimension of `part` once.
Tensor Interleave(const Tensor& result, const Tensor& part, Positions positions);

}  // namespace tpuvp::compiler
