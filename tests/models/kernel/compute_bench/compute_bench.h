#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/kernel/observer.h"
#include "models/memory/memory_link.h"
#include "models/memory/memory_system.h"
#include "tests/models/kernel/bench/unit_bench.h"

namespace tpuvp {

// Calls `test` with the kernels of each instruction set that the host has.
void OnEverySimdTarget(const std::function<void(const char* target)>& test);

// What an MXU or a vector unit needs around it: a chip's keys, a run, and VMEM.
class ComputeBench : public sc_core::sc_module, private Observer {
 public:
  ComputeBench(const sc_core::sc_module_name& name, ChipConfig config);

  Place place() { return {&run}; }
  void Connect(const std::unique_ptr<MemoryLink>& unit) { unit->bind(unit_socket_); }
  // Runs until all is still, and gives the cause of the fault, if any.
  std::string Run();
  // The byte at kVmemBase. It is there once the run has begun.
  uint8_t* Vmem();

  const ChipConfig chip;
  RunContext run;
  // Of the first NaN or infinity of each command that wrote one.
  std::vector<uint64_t> non_finite_addresses;

 private:
  bool WantsNonFinite() const override { return true; }
  void OnNonFinite(const Command& command, uint64_t address, uint32_t f32_bits,
                   Cycle cycle) override;

  MemorySystem memories_;
  MemoryLink link_{"link"};
  tlm::tlm_target_socket<>& unit_socket_;
};

}  // namespace tpuvp
