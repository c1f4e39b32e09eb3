#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "models/arch/program/manifest.h"
#include "models/kernel/context.h"
#include "models/kernel/observer.h"
#include "platform/system/outcome.h"

namespace tpuvp {

// Splits the time of each collective into what other work hides and what it leaves exposed.
//
// A collective is a region of such a kind as "all_reduce". It is under way on a chip while one of
// its commands runs, or while one of its waits holds a DMA queue that sends to other chips. It is
// hidden while a command of any other kind of region runs on that chip too.
class CommunicationMeter final : public Observer {
 public:
  CommunicationMeter(const Manifest& manifest, const RunContext& run);

  // By region id. Empty if the program has no collectives, and then the meter need not observe.
  const std::map<uint64_t, CollectiveOutcome>& collectives() const { return collectives_; }

  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override { Count(entry, cycle, -1); }

 private:
  struct UnderWay {
    CollectiveOutcome* collective;
    int entries;
  };
  struct ChipState {
    Cycle since = 0;
    int other_commands = 0;
    std::vector<UnderWay> under_way;
    // By core, a bit for each queue.
    std::array<uint64_t, 2> sending_queues = {};
  };

  void Count(const Entry& entry, Cycle cycle, int change);
  static void Advance(ChipState& chip, Cycle cycle);

  const RunContext& run_;
  std::map<uint64_t, CollectiveOutcome> collectives_;
  std::vector<ChipState> chips_;
};

}  // namespace tpuvp
