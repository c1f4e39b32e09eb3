#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/output_file.h"
#include "traces/waveform.h"

namespace tpuvp {

// A cycle's time in a waveform.
inline uint64_t PicosecondsAt(uint64_t cycle, double clock_mhz) {
  return static_cast<uint64_t>(cycle * (1e6L / clock_mhz) + 0.5L);
}

// Writes IEEE 1364 VCD, with the `string` variables that GTKWave and Surfer add to it. Signals may
// be declared during the run, so changes stream to a second file until the header is known.
class VcdWriter : public WaveWriter {
 public:
  // Touches no file until there is something to write.
  VcdWriter(std::filesystem::path path, double clock_mhz);

  void WriteChange(uint64_t cycle, WaveSignal& signal) override;
  void Mark() override;
  void RollBack() override;
  void Finish(CycleWindow window, const std::vector<WaveSignal*>& signals) override;

 private:
  void AppendTime(uint64_t cycle, std::string& out) const;
  void AdvanceTo(uint64_t cycle);
  void AssignCode(WaveSignal& signal);
  void Spool();

  std::filesystem::path path_;
  double clock_mhz_;
  std::optional<OutputFile> spool_;
  std::string buffer_;
  uint64_t spooled_bytes_ = 0;
  uint64_t cycle_ = 0;
  uint64_t marked_bytes_ = 0;
  uint64_t marked_cycle_ = 0;
  uint64_t next_code_ = 1;  // 0 is the cycle counter's.
};

}  // namespace tpuvp
