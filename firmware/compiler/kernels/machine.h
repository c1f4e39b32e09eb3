#pragma once

#include <cstdint>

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

  int cores;
  MxuConfig mxu;
  VectorConfig vector;
  CompilerConfig policy;
  int64_t vmem_bytes;
  // What the tiles of one kernel may fill, and what tensors may keep between kernels.
  int64_t tile_room_bytes;
  int64_t vmem_tensor_room_bytes;
  int64_t cmem_tensor_room_bytes;
  // The policy on tiles binds a collective only where staged operands need the rest of VMEM.
  int64_t collective_room_bytes;
  double copy_latency_cycles;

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
