#include "platform/system/communication_meter.h"

#include <algorithm>
#include <string_view>

#include "models/arch/isa/commands/dma.h"

namespace tpuvp {
namespace {

constexpr std::string_view kCollectiveKinds[] = {"all_reduce",         "all_gather",
                                                 "reduce_scatter",     "all_to_all",
                                                 "collective_permute", "collective_broadcast"};

}  // namespace

CommunicationMeter::CommunicationMeter(const Manifest& manifest, const RunContext& run)
    : run_(run) {
  for (const RegionDeclaration& region : manifest.regions) {
    if (std::count(std::begin(kCollectiveKinds), std::end(kCollectiveKinds), region.kind) != 0) {
      collectives_[region.id] = {};
    }
  }
}

void CommunicationMeter::OnStart(const Entry& entry, Cycle cycle) {
  chips_.resize(run_.chip_count);
  const int chip = run_.ChipOf(entry.id.core);
  if (IsDmaQueue(entry.id.queue) && (entry.Is(kDmaCommand) || entry.kind == EntryKind::kSignal)) {
    const Peer peer = entry.is_command() ? entry.command().Read<DmaDescriptor>().peer : entry.peer;
    if (run_.NamesACore(peer) && run_.ChipOf(peer) != chip) {
      chips_[chip].sending_queues[run_.CoreOf(entry.id.core)] |= uint64_t{1} << entry.id.queue;
    }
  }
  Count(entry, cycle, 1);
}

void CommunicationMeter::Count(const Entry& entry, Cycle cycle, int change) {
  if (!entry.is_command() && (entry.kind != EntryKind::kWait || !IsDmaQueue(entry.id.queue)))
    return;
  ChipState& chip = chips_[run_.ChipOf(entry.id.core)];
  const bool queue_sends =
      (chip.sending_queues[run_.CoreOf(entry.id.core)] >> entry.id.queue & 1) != 0;
  if (!entry.is_command() && !queue_sends) return;

  Advance(chip, cycle);
  const auto found = collectives_.find(entry.region);
  if (found == collectives_.end()) {
    if (entry.is_command()) chip.other_commands += change;
    return;
  }
  auto own = std::find_if(chip.under_way.begin(), chip.under_way.end(),
                          [&](const UnderWay& each) { return each.collective == &found->second; });
  if (own == chip.under_way.end()) own = chip.under_way.insert(own, {&found->second, 0});
  own->entries += change;
  if (own->entries == 0) chip.under_way.erase(own);
}

void CommunicationMeter::Advance(ChipState& chip, Cycle cycle) {
  for (const UnderWay& each : chip.under_way) {
    CollectiveOutcome& collective = *each.collective;
    (chip.other_commands > 0 ? collective.hidden_cycles : collective.exposed_cycles) +=
        cycle - chip.since;
  }
  chip.since = cycle;
}

}  // namespace tpuvp
