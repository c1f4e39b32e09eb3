#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/arch/program/manifest.h"
#include "platform/analysis/waves/wave_options.h"
#include "traces/waveform.h"

namespace tpuvp {

// The MXU whose cells are shown, and how many of them, from the corner where the wavefront begins.
struct WavefrontChoice {
  int chip = 0;
  int core = 0;
  int mxu = 0;
  int rows = 0;
  int cols = 0;

  // "chip0.core0.mxu1.array."
  std::string Prefix() const;
};

// WaveOptions, checked against the run.
class WaveSelection {
 public:
  // Throws InputError.
  WaveSelection(const WaveOptions& options, const ChipConfig& chip, int chip_count,
                const Manifest& manifest);

  bool WantsSignal(std::string_view path);
  std::vector<int> Chips() const;
  bool WantsChip(int chip) const { return chips_[chip]; }
  // Of those asked about so far.
  std::vector<std::string> PatternsThatMatchedNothing() const;

  const CycleWindow& cycles() const { return cycles_; }
  // Empty unless the window is theirs.
  const std::set<uint64_t>& regions() const { return regions_; }
  const std::optional<WavefrontChoice>& wavefront() const { return wavefront_; }

 private:
  std::map<std::string, bool> has_matched_;  // By pattern.
  std::vector<bool> chips_;
  CycleWindow cycles_;
  std::set<uint64_t> regions_;
  std::optional<WavefrontChoice> wavefront_;
};

}  // namespace tpuvp
