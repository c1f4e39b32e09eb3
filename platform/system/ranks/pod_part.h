#pragma once

#include <map>
#include <memory>
#include <vector>

#include "platform/system/local_pod.h"
#include "platform/system/ranks/observer_relay.h"
#include "platform/system/ranks/protocol.h"
#include "platform/system/ranks/ranks.h"

namespace tpuvp {

// Gives each rank successive chips, so the torus is cut across its first axis.
struct Partition {
  int chips;
  int ranks;

  int FirstChipOf(int rank) const { return (chips * rank + ranks - 1) / ranks; }
  int RankOf(int chip) const { return chip * ranks / chips; }
};

// One rank's chips, and the carrying of their packets to and from other ranks.
class PodPart {
 public:
  // The recorder, if any, takes the place of the setup's watcher.
  PodPart(const Ranks& ranks, Partition partition, PodSetup setup,
          std::unique_ptr<CallRecorder> recorder);

  LocalPod& pod() { return pod_; }

  // Runs through `last_cycle`, or to the first failure. All ranks take every step, and none is
  // longer than a link's latency, so what is sent in one step is delivered before the next.
  StepReport Step(Cycle last_cycle);
  StepReport Report(PodOutput output = {});

 private:
  void SwapTraffic();

  const Ranks& ranks_;
  const Partition partition_;
  const FailureLog& failures_;
  std::unique_ptr<CallRecorder> recorder_;
  LocalPod pod_;
  // By near and far chip.
  std::map<std::pair<int, int>, Cut*> cuts_;
  // For every rank that has a neighbour of ours.
  std::map<int, std::vector<CutTraffic>> outgoing_;
  Cycle first_arrival_ = kNever;
};

}  // namespace tpuvp
