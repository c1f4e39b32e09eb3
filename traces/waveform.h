#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "traces/change_spool.h"
#include "traces/formats/wave_writer.h"
#include "traces/probe_sink.h"

namespace tpuvp {

// The cycles that a waveform shows, both included.
struct CycleWindow {
  static constexpr uint64_t kOpenEnd = UINT64_MAX;
  uint64_t first = 0;
  uint64_t last = kOpenEnd;
};

// Collects the changes that probes push, and after the run writes them in an order that depends on
// neither the order of processes nor how far they ran ahead. Memory holds only the changes that the
// kernel has not passed, and one batch.
class Waveform final : public ProbeSink {
 public:
  // Says whether a signal is wanted, given its path. An empty one wants all.
  using Selection = std::function<bool(std::string_view path)>;

  // The run does not end before the cycle that `kernel_cycle` returns.
  Waveform(std::filesystem::path scratch_file, std::function<uint64_t()> kernel_cycle,
           Selection selection = {});

  WaveSignal* Declare(WaveSignal signal) override;
  void Push(Change change) override;

  // A signal that is set to the bits of a double. Selection does not apply to it.
  NumberProbe Real(const std::string& path);

  // Limits the file to these cycles. Call it before the first change.
  void ShowOnly(CycleWindow window) { window_ = window; }
  // Or the run finds the window: it goes from the first to the last cycle given to Include, which
  // must not be behind the kernel's.
  void ShowOnlyIncluded();
  void Include(uint64_t cycle);

  // Drops what was stamped after the end, and returns the cycles that are shown.
  CycleWindow Finish(uint64_t end_cycle);
  // Once finished. Throws if the file cannot be written.
  void Write(WaveWriter&& writer, double clock_mhz);

  // With chip2 before chip10.
  std::vector<WaveSignal*> SortedSignals() const;

 private:
  WaveSignal* Add(WaveSignal signal);
  void SpoolChangesBefore(uint64_t cycle);

  ChangeSpool spool_;
  std::function<uint64_t()> kernel_cycle_;
  Selection selection_;
  std::map<std::string, WaveSignal> signals_;
  std::vector<WaveSignal*> by_code_;
  std::vector<Change> pending_;
  size_t batch_size_;
  CycleWindow window_;
  bool window_grows_ = false;
};

}  // namespace tpuvp
