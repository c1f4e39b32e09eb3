#pragma once

#include <cstdint>
#include <vector>

#include "models/arch/timing/vector_timing.h"

namespace tpuvp {

// A vector command, decoded.
struct VectorCommand {
  VectorDescriptor tile{};
  std::vector<VectorOperand> operands;
  std::vector<uint32_t> parameters;
  std::vector<VectorInstruction> program;  // Without its v.halt.
  uint32_t swept_axes = 0;                 // A bit for each.

  bool Sweeps(int axis) const { return (swept_axes >> axis & 1) != 0; }
  bool IsEmpty() const;
};

// What a command does, counting only active lanes.
struct VectorWork {
  uint64_t lane_ops = 0;
  uint64_t macs = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;
};

// Fills `command` anew, so that its storage is reused. `descriptor` is followed by its operands
// and parameters. Throws Fault for a malformed descriptor or program.
void DecodeVectorCommand(const uint8_t* descriptor, const std::vector<uint64_t>& words,
                         VectorCommand& command);

// Throws Fault if the command is too long or could leave VMEM, whatever values it meets.
VectorWork MeasureVectorCommand(const VectorConfig& unit, const VectorCommand& command,
                                int64_t vmem_bytes);

}  // namespace tpuvp
