#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "traces/wave_signal.h"

namespace tpuvp {

// What a viewer shows first: which signals, in what order and form.
struct WaveView {
  struct Row {
    enum class Style : uint8_t {
      kPlain,
      kHexadecimal,
      kActivity,  // A state that is idle, busy or stalled, in that order.
      kWarning,
    };

    const WaveSignal* signal;
    std::string label;
    Style style = Style::kPlain;
  };
  struct Group {
    std::string title;
    std::vector<Row> rows;
    bool is_open = false;
  };

  uint64_t from_ps = 0;
  uint64_t to_ps = 0;
  std::vector<Group> groups;
};

}  // namespace tpuvp
