#include "firmware/compiler/kernels/machine.h"

#include <algorithm>

#include "models/arch/chip/chip_config.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// 0 is no limit.
int64_t Capped(int64_t bytes, int64_t limit_mib) {
  return limit_mib > 0 ? std::min(bytes, limit_mib << 20) : bytes;
}

// Roughly the instructions in one iteration of a kernel's loop, over three tiled axes.
struct InstructionMix {
  int simple, loads, multiplies, divides, taken_branches, commands;
};
constexpr InstructionMix kMatmulIteration = {330, 10, 24, 14, 40, 56};
constexpr InstructionMix kVectorIteration = {150, 0, 4, 3, 12, 18};
// And in a loop around one command.
constexpr InstructionMix kCommandLoop = {30, 0, 3, 0, 1, 1};

double CyclesOf(const InstructionMix& mix, const ScalarConfig& scalar) {
  return mix.simple + mix.loads * scalar.load_cycles + mix.multiplies * scalar.multiply_cycles +
         mix.divides * scalar.divide_cycles + mix.taken_branches * scalar.taken_branch_cycles +
         mix.commands * scalar.command_cycles;
}

}  // namespace

Machine::Machine(const ChipConfig& chip)
    : cores(chip.core.count),
      mxu(chip.mxu),
      vector(chip.vector),
      policy(chip.compiler),
      vmem_bytes(chip.vmem.size_kib * 1024),
      // Two cores would each have to load the operand.
      staged_operand_bytes((chip.vmem.input_buffer_mib > 0 ? chip.vmem.input_buffer_mib
                            : cores == 1                   ? policy.stage_operand_mib
                                                           : 0)
                           << 20),
      tile_room_bytes(
          Capped(Capped(vmem_bytes * 5 / 8, chip.vmem.working_mib), policy.kernel_vmem_mib)),
      spare_vmem_bytes(vmem_bytes / 8),
      vmem_tensor_room_bytes(vmem_bytes - tile_room_bytes - spare_vmem_bytes),
      cmem_tensor_room_bytes((chip.cmem.size_mib << 20) / 2),
      group_room_bytes(std::min(vmem_tensor_room_bytes, vmem_bytes / 4) * 7 / 8),
      least_tiles_bytes(policy.min_tiles_kib * 1024 / cores),
      copy_latency_cycles(chip.dma.start_cycles + chip.vmem.dma_latency_cycles +
                          chip.hbm.read_latency_ns * chip.core.clock_mhz / 1000),
      indexed_row_cycles(chip.dma.indexed_row_cycles),
      command_issue_cycles(chip.scalar.command_cycles),
      matmul_iteration_cycles(CyclesOf(kMatmulIteration, chip.scalar)),
      vector_iteration_cycles(CyclesOf(kVectorIteration, chip.scalar)),
      command_loop_cycles(CyclesOf(kCommandLoop, chip.scalar)),
      hbm_bytes_per_cycle_(chip.hbm.bandwidth_gb_s * chip.hbm.read_efficiency *
                           (1 - chip.hbm.refresh_ns / chip.hbm.refresh_interval_ns) * 1000 /
                           chip.core.clock_mhz),
      cmem_bytes_per_cycle_(chip.cmem.write_bytes_per_cycle),
      vmem_bytes_per_cycle_(chip.vmem.dma_write_bytes_per_cycle),
      runs_per_cycle_(chip.dma.rows_per_cycle),
      burst_bytes_(chip.hbm.burst_bytes),
      row_miss_bytes_(chip.hbm.row_miss_ns * chip.hbm.channel_gb_s) {}

double Machine::CopyCycles(MemorySpace space, double bytes, int64_t run_bytes, int64_t pitch_bytes,
                           int busy_cores) const {
  const double runs = bytes / run_bytes;
  const double cycles = std::max(bytes / vmem_bytes_per_cycle_, runs / runs_per_cycle_);
  if (space == MemorySpace::kVmem) return cycles;
  if (space == MemorySpace::kCmem)
    return std::max(cycles, bytes * busy_cores / cmem_bytes_per_cycle_);
  const double paid_bytes = std::max<double>(RoundUp(run_bytes, burst_bytes_),
                                             std::min<double>(row_miss_bytes_, pitch_bytes));
  return std::max(cycles, runs * paid_bytes * busy_cores / hbm_bytes_per_cycle_);
}

}  // namespace tpuvp::compiler
