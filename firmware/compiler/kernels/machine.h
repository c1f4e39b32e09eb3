#pragma once

#include <cstdint>

#include "models/arch/chip/schedules.h"
#include "models/arch/chip/tables/compiler.h"
#include "models/arch/chip/tables/mxu.h"
#include "models/arch/chip/tables/vector.h"
#include "models/arch/isa/memory_map.h"

namespace tpuvp {
struct ChipConfig;
class Topology;
}  // namespace tpuvp

namespace tpuvp::compiler {

// The chip as the tile searches see it. Its estimates choose schedules and are never reported.
class Machine {
 public:
  explicit Machine(const ChipConfig& chip);

  // For a copy in contiguous runs of `run_bytes`, `pitch_bytes` apart, while `busy_cores` cores
  // each make one.
  double CopyCycles(MemorySpace space, double bytes, int64_t run_bytes, int64_t pitch_bytes,
                    int busy_cores) const;

  // For long runs, by all cores together.
  double HbmCycles(double bytes) const { return bytes / hbm_bytes_per_cycle_; }
  // A tensor up to this size can wait on chip for any core that needs it.
  int64_t OnChipBytes() const {
    return cores == 1 ? vmem_tensor_room_bytes : cmem_tensor_room_bytes;
  }
  // XLA does not fuse one large matmul into the next.
  bool FusesMatmuls() const { return policy.schedule == kBestSchedule; }

  int cores;
  MxuConfig mxu;
  VectorConfig vector;
  CompilerConfig policy;
  int64_t vmem_bytes;
  // Up to this size, an operand of a matmul comes on chip whole before the matmul starts.
  int64_t staged_operand_bytes;
  // What the tiles of one kernel may fill.
  int64_t tile_room_bytes;
  // For a staged operand, or for one kernel's first loads while another ends.
  int64_t spare_vmem_bytes;
  // What tensors may keep between kernels.
  int64_t vmem_tensor_room_bytes;
  int64_t cmem_tensor_room_bytes;
  // What the tensors of one turn of a group may take of that.
  int64_t group_room_bytes;
  // What one core copies in a step of a kernel, by the schedule's rule.
  int64_t least_tiles_bytes;
  double copy_latency_cycles;
  double indexed_row_cycles;
  // What the scalar core needs to issue one command of a repeated matmul, and the rest of an
  // iteration of a kernel's loop.
  double command_issue_cycles;
  double matmul_iteration_cycles;
  double vector_iteration_cycles;
  double command_loop_cycles;

 private:
  double hbm_bytes_per_cycle_;
  double cmem_bytes_per_cycle_;
  double vmem_bytes_per_cycle_;
  double runs_per_cycle_;
  int64_t burst_bytes_;
  // A shorter run takes as long as this one, if it has to open a row.
  double row_miss_bytes_;
};

// What a program is compiled for.
struct Target {
  const ChipConfig& chip;
  const Topology& topology;
  Machine machine{chip};
};

}  // namespace tpuvp::compiler
