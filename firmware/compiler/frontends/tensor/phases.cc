#include "firmware/compiler/frontends/tensor/phases.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr int64_t kMaxInputDilation = 1 << 20;

bool Extend(PhaseRun& run, const PhaseRun& next) {
  const int64_t shift = next.first_tap - run.first_tap;
  if (std::tie(run.places, run.taps, run.first_input) !=
          std::tie(next.places, next.taps, next.first_input) ||
      next.first_output != run.first_output + run.phases ||
      (run.phases > 1 && shift != run.phases * run.tap_per_phase)) {
    return false;
  }
  run.tap_per_phase = shift / run.phases++;
  return true;
}

bool CoverAllOutputs(const Phases& phases) {
  int64_t covered = 0;
  for (const PhaseRun& run : phases.runs) covered += run.phases * run.places;
  return covered == phases.outputs;
}

}  // namespace

Padding Phases::PaddingOf(int64_t input_size) const {
  Padding padding;
  for (const PhaseRun& run : runs) {
    const int64_t last =
        run.first_input + (run.places - 1) * input_per_place + (run.taps - 1) * input_per_tap;
    padding.low = std::max(padding.low, -run.first_input);
    padding.high = std::max(padding.high, last + 1 - input_size);
  }
  return padding;
}

Phases PhasesOf(const Tensor& input, int dimension, const Window& window) {
  const int64_t outputs = WindowCount(input, PaddedSize(input, dimension, window.padding), window);
  const int64_t spacing = window.padding.interior + 1;
  input.Require(spacing <= kMaxInputDilation, "an input's dilation may be at most 1048576");
  const int64_t stride_factor = std::gcd(window.stride, spacing);
  const int64_t dilation_factor = std::gcd(window.dilation, spacing);
  Phases phases{outputs, spacing / stride_factor, window.stride / stride_factor,
                window.dilation / dilation_factor, spacing / dilation_factor};

  // The first tap that meets an element, by the window's distance from the next element.
  std::map<int64_t, int64_t> first_taps;
  for (int64_t tap = 0; tap < std::min(phases.tap_step, window.size); ++tap) {
    first_taps[tap * window.dilation % spacing] = tap;
  }
  for (int64_t output = 0; output < std::min(phases.period, outputs); ++output) {
    const int64_t start = output * window.stride - window.padding.low;
    const auto found = first_taps.find((spacing - start % spacing) % spacing);
    if (found == first_taps.end()) continue;
    PhaseRun phase;
    phase.first_output = output;
    phase.first_tap = found->second;
    phase.first_input = (start + phase.first_tap * window.dilation) / spacing;
    phase.places = CeilDiv(outputs - output, phases.period);
    phase.taps = CeilDiv(window.size - phase.first_tap, phases.tap_step);
    if (phases.runs.empty() || !Extend(phases.runs.back(), phase)) phases.runs.push_back(phase);
  }
  return phases;
}

Shape SizesOf(const Runs& runs, int64_t PhaseRun::*size) {
  Shape sizes;
  for (const PhaseRun& run : runs) sizes.push_back(run.*size);
  return sizes;
}

Tensor AddEachRun(const std::vector<Phases>& phases, const Tensor& fill,
                  const std::function<Tensor(const Tensor&, const Runs&)>& add) {
  if (fill.empty()) return fill;
  const bool covered = std::all_of(phases.begin(), phases.end(), CoverAllOutputs);
  Tensor result = covered ? Undefined(fill.builder(), fill.type()) : fill;
  const std::function<void(const Runs&)> complete = [&](const Runs& runs) {
    if (runs.size() == phases.size()) {
      result = add(result, runs);
      return;
    }
    for (const PhaseRun& run : phases[runs.size()].runs) complete(Concatenated(runs, {run}));
  };
  complete({});
  return result;
}

Tensor Interleave(const Tensor& result, const Tensor& part, Positions positions) {
  Dimensions order;
  for (Position& position : positions) {
    for (Coordinate::Term& term : position.terms) {
      order.push_back(std::exchange(term.dimension, order.size()));
    }
  }
  return Update(result, Transpose(part, order), positions);
}

}  // namespace tpuvp::compiler
