#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/kernel/observer.h"
#include "platform/analysis/waves/wave_selection.h"
#include "platform/analysis/waves/wavefront.h"
#include "platform/system/system.h"
#include "traces/waveform.h"

namespace tpuvp {

// The waveform files of a run.
class Waves final : private Observer {
 public:
  // Keeps `chip` and `manifest`. Throws InputError, and touches no file.
  Waves(const WaveOptions& options, const ChipConfig& chip, int chip_count,
        const Manifest& manifest, std::filesystem::path out);

  // `system` is to be built with these options.
  void Attach(SystemOptions& options, std::optional<System>& system);
  // Writes the files. Throws if it cannot.
  void Finish(const Outcome& outcome, bool interrupted);

  // Once finished.
  void AddNotices(std::vector<std::string>& notices) const;
  // The names of all that Finish writes.
  std::vector<std::string> Files() const;

 private:
  static constexpr std::string_view kQueueFull = "queue_full";

  // What a queue's own unit does not know, or not in words.
  struct QueueProbes {
    TextProbe wait;
    TextProbe region;
    uint64_t region_id = 0;
    // Why a scalar core would stall now. Empty if it is for a wait, which has its own text.
    std::string_view stall_cause = kQueueFull;
  };

  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnExit(Peer core, uint64_t pc, Cycle cycle) override;
  void OnCoreStalled(Peer core, Cycle cycle) override;
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override;

  Cycle SettledBefore() const;
  int ChipOf(Peer core) const;
  QueueProbes& ProbesOf(Peer core, QueueId queue);
  bool IsOfTheWindow(const Entry& entry) const;
  bool IsOfTheWavefront(const Entry& entry) const;
  void WriteLayout();

  const WaveOptions options_;
  const ChipConfig& chip_;
  const int chip_count_;
  const std::filesystem::path out_;
  std::unordered_map<uint64_t, std::string_view> region_names_;
  WaveSelection selection_;
  Waveform waveform_;
  std::optional<Wavefront> wavefront_;
  std::optional<System>* system_ = nullptr;
  std::unordered_map<uint64_t, QueueProbes> queues_;
  int64_t running_in_window_ = 0;
  bool window_has_begun_ = false;
  CycleWindow shown_;
};

}  // namespace tpuvp
