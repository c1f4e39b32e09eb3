#include "tests/models/kernel/compute_bench/compute_bench.h"

#include <hwy/targets.h>

#include <utility>

namespace tpuvp {

void OnEverySimdTarget(const std::function<void(const char* target)>& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    test(hwy::TargetName(target));
  }
  hwy::SetSupportedTargetsForTest(0);
}

ComputeBench::ComputeBench(const sc_core::sc_module_name& name, ChipConfig config)
    : sc_module(name),
      chip(std::move(config)),
      run(chip.core.clock_mhz),
      memories_("memories", place(), chip, {}),
      unit_socket_(memories_.AddSocket(MemorySpace::kVmem)) {
  link_.bind(memories_.AddSocket(MemorySpace::kVmem));
  run.observer = this;
}

std::string ComputeBench::Run() {
  sc_core::sc_start();
  return run.failures.first() ? run.failures.first()->cause : "";
}

uint8_t* ComputeBench::Vmem() {
  if (!sc_core::sc_start_of_simulation_invoked()) sc_core::sc_start(sc_core::SC_ZERO_TIME);
  return link_.Direct(0, chip.vmem.size_kib * 1024, MemoryAccess::kWrite);
}

void ComputeBench::OnNonFinite(const Command& /*command*/, uint64_t address, uint32_t /*f32_bits*/,
                               Cycle /*cycle*/) {
  non_finite_addresses.push_back(address);
}

}  // namespace tpuvp
