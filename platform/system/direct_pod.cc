#include "platform/system/direct_pod.h"

#include <algorithm>

#include "models/kernel/fault_ledger.h"

namespace tpuvp {

DirectPod::DirectPod(const PodSetup& setup) : run_(setup.run) {
  if (setup.watcher != nullptr) observers_.Add(setup.watcher);
  if (setup.settings.check_finite) observers_.Add(&finite_check_);
  run_.collective_regions = setup.program.manifest.CollectiveRegions();
  if (!setup.program.manifest.memory.empty()) run_.vmem_use.reset();
  run_.observer = observers_.Combined();
}

void DirectPod::Add(Chip& chip) {
  chips_.push_back(&chip);
  for (const std::unique_ptr<Core>& core : chip.cores()) cores_.push_back(core.get());
}

Chip& DirectPod::ChipAt(int chip) const {
  const auto is_before = [chip](const Chip* each) { return each->host().place().chip < chip; };
  return *chips_.at(std::partition_point(chips_.begin(), chips_.end(), is_before) - chips_.begin());
}

bool DirectPod::Access(int chip, int core, uint64_t address, uint8_t* data, uint64_t bytes,
                       bool is_write) {
  return ChipAt(chip).host().AccessMemory(core, address, data, bytes, is_write);
}

void DirectPod::RingDoorbell(const HostSignal& doorbell) {
  ChipAt(doorbell.chip)
      .host()
      .RingDoorbell(doorbell.cycle, doorbell.core, doorbell.semaphore, doorbell.count);
}

void DirectPod::Transfer(const HostTransfer& transfer) {
  ChipAt(transfer.chip).host().Transfer(transfer);
}

Outcome DirectPod::OutcomeAt(Cycle end) {
  Outcome outcome{end};
  for (const Chip* chip : chips_) {
    outcome.chips.push_back(chip->OutcomeAt(end));
    outcome.assumed_indices = outcome.assumed_indices || chip->AssumedIndices();
  }
  outcome.regions = run_.RegionsSoFar();
  outcome.power = run_.power;
  if (run_.faults) outcome.faults = run_.faults->effects();
  return outcome;
}

}  // namespace tpuvp
