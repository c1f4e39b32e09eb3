#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "traces/formats/wave_writer.h"
#include "traces/wave_signal.h"

namespace tpuvp {

inline constexpr char kTopScope[] = "tpu";
inline constexpr char kCycleVariable[] = "cycle";
// For viewers without strings, a signal with text has a numeric twin whose name ends so.
inline constexpr char kTwinSuffix[] = "_id";

// Shows signals as the variables of a file, beside one that counts the cycles.
class WaveVariables {
 public:
  // Declares them. The signals are sorted by path, and all count as touched.
  WaveVariables(WaveWriter& writer, const std::vector<WaveSignal*>& signals, double clock_mhz);

  // Its `last` value may have changed.
  void Touch(const WaveSignal& signal);
  // Writes what has changed since the last call.
  void WriteCycle(uint64_t cycle);
  void EndAt(uint64_t cycle) { AdvanceTo(cycle); }

 private:
  struct Shown {
    const WaveSignal* signal;
    WaveWriter::Variable text = 0;
    WaveWriter::Variable number = 0;
    std::optional<uint64_t> written_number;
    bool is_touched = true;
  };

  Shown Declare(const WaveSignal& signal, const std::string& name);
  void AdvanceTo(uint64_t cycle);
  void WriteValue(Shown& shown, uint64_t cycle);

  WaveWriter& writer_;
  double clock_mhz_;
  WaveWriter::Variable cycle_variable_ = 0;
  std::optional<uint64_t> written_cycle_;
  std::vector<Shown> shown_;
  // Indices of `shown_`.
  std::vector<uint32_t> index_by_code_;
  std::vector<uint32_t> touched_;
};

}  // namespace tpuvp
