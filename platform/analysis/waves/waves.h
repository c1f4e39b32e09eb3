#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/kernel/observer.h"
#include "platform/analysis/waves/queue_labels.h"
#include "platform/analysis/waves/wave_selection.h"
#include "platform/analysis/waves/wavefront.h"
#include "platform/system/system.h"
#include "traces/waveform.h"

namespace tpuvp {

// The waveform files of a run.
class Waves final : private Observer {
 public:
  // Keeps `chip` and `program`. Throws InputError, and touches no file.
  Waves(const WaveOptions& options, const ChipConfig& chip, int chip_count,
        const ProgramImage& program, std::filesystem::path out);

  // `system` is to be built with these options.
  void Attach(SystemOptions& options, std::optional<System>& system);
  // Writes the files. Throws if it cannot.
  void Finish(const Outcome& outcome, bool interrupted);

  // Once finished.
  void AddNotices(std::vector<std::string>& notices) const;
  // The names of what Finish writes: those that a summary lists, and the others.
  std::vector<std::string> Files() const;
  std::vector<std::string> SideFiles() const;

 private:
  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override;

  bool IsOfTheWindow(const Entry& entry) const;
  bool IsOfTheWavefront(const Entry& entry) const;
  void WriteViews();

  const WaveOptions options_;
  const ChipConfig& chip_;
  const int chip_count_;
  const std::filesystem::path out_;
  WaveSelection selection_;
  Waveform waveform_;
  QueueLabels labels_;
  std::optional<Wavefront> wavefront_;
  std::optional<System>* system_ = nullptr;
  int64_t running_in_window_ = 0;
  bool window_has_begun_ = false;
  CycleWindow shown_;
};

}  // namespace tpuvp
