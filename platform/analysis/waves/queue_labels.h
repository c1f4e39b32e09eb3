#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "models/kernel/observer.h"
#include "platform/analysis/stalls/program_names.h"
#include "platform/analysis/stalls/stall_finder.h"
#include "traces/probe.h"

namespace tpuvp {

// Shows what a queue's own unit cannot put in the program's words: its wait, and the line and the
// region of its command.
class QueueLabels final : private Observer {
 public:
  // Keeps the program.
  QueueLabels(const ProgramImage& program, const std::vector<int>& chips, int cores_per_chip,
              TraceScope root);

  void Attach(std::vector<Observer*>& observers);
  void Finish(Cycle end) { stalls_.Finish(end); }
  const ProgramNames& names() const { return names_; }

 private:
  struct Queue {
    TextProbe wait;
    TextProbe line;
    TextProbe region;
    int running_commands = 0;
    uint64_t pc = 0;
    uint64_t region_id = 0;
  };

  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override;
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override;
  void Show(const Stall& stall);
  Queue& QueueOf(Peer core, QueueId id);

  const ProgramNames names_;
  const int cores_per_chip_;
  const TraceScope root_;
  StallFinder stalls_;
  std::unordered_map<uint64_t, std::string_view> region_names_;
  std::map<std::pair<Peer, QueueId>, Queue> queues_;
};

}  // namespace tpuvp
