#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tpuvp {

// What the user asked of a waveform, as typed. docs/guide/read_a_waveform.md gives the syntax of
// each.
struct WaveOptions {
  bool vcd = false;
  bool fst = false;
  std::vector<std::string> signals;
  std::optional<std::string> chips;
  std::optional<std::string> cycles;
  std::optional<std::string> region;
  std::optional<std::string> wavefront;
  std::optional<std::string> wavefront_cells;
};

}  // namespace tpuvp
