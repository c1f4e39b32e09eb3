#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "traces/output_file.h"
#include "traces/waveform.h"

namespace tpuvp {

// Writes IEEE 1364 VCD, with the `string` variables that GTKWave and Surfer add to it. Signals may
// be declared during the run, so changes stream to a second file until the header is known.
class VcdWriter : public WaveWriter {
 public:
  // Touches no file until there is something to write.
  VcdWriter(std::filesystem::path path, double clock_mhz);

  void WriteChange(uint64_t cycle, WaveSignal& signal) override;
  void Finish(uint64_t end_cycle, std::vector<WaveSignal*> signals) override;

 private:
  void AdvanceTo(uint64_t cycle);
  void AssignCode(WaveSignal& signal);
  void Spool();

  std::filesystem::path path_;
  long double period_ps_;
  std::optional<OutputFile> spool_;
  std::string buffer_;
  uint64_t cycle_ = 0;
  uint64_t next_code_ = 1;  // 0 is the cycle counter's.
};

}  // namespace tpuvp
