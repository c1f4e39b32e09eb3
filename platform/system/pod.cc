#include "platform/system/pod.h"

#include "models/arch/chip/topology.h"
#include "models/kernel/fault_ledger.h"
#include "support/host_threads.h"

namespace tpuvp {

RunContext ContextFor(const ChipConfig& chip, const Topology& topology,
                      const SystemSettings& settings) {
  RunContext run(chip.core.clock_mhz);
  run.chip_count = topology.chip_count();
  run.cores_per_chip = static_cast<int>(chip.core.count);
  run.queue_depth = static_cast<int>(chip.core.queue_depth);
  run.semaphores = static_cast<int>(chip.core.semaphores);
  run.timing_only = settings.timing_only;
  run.power = PowerMeter(EnergyPrices(chip));
  run.vmem_use.emplace(chip);
  if (settings.host_threads > 1) run.threads = std::make_shared<HostThreads>(settings.host_threads);
  run.jitter = settings.jitter;
  if (!settings.faults.empty()) run.faults = std::make_shared<FaultLedger>(settings.faults);
  return run;
}

}  // namespace tpuvp
