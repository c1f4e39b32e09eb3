#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "traces/wave_signal.h"

namespace tpuvp {

// Builds a GTKWave save file: which signals the first view has, in what order and form.
class GtkwaveLayout {
 public:
  // The first view spans these times. The save file must lie beside the waveform.
  GtkwaveLayout(std::string_view wave_name, std::string_view save_name, uint64_t from_ps,
                uint64_t to_ps);

  // Adds nothing if there are no signals. Rows are labelled with their paths less `prefix`.
  void AddGroup(std::string_view title, std::string_view prefix,
                const std::vector<const WaveSignal*>& signals, bool is_open);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace tpuvp
