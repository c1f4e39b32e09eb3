#include "models/vector/vector_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "models/arch/numerics/bits.h"
#include "models/kernel/failure.h"
#include "models/memory/vmem_bounds.h"

namespace tpuvp {
namespace {

constexpr uint8_t kHalt = VectorCode("v.halt");
constexpr uint8_t kSweep = VectorCode("v.sweep");
constexpr uint8_t kNext = VectorCode("v.next");
constexpr uint64_t kReservedBits = 0xc0000000;

constexpr bool IsAccess(VectorForm form) {
  return form >= VectorForm::kLoad && form <= VectorForm::kScatter;
}

// Checks a program as its words come.
class ProgramDecoder {
 public:
  explicit ProgramDecoder(VectorCommand& command) : command_(command) {}

  void Decode(const std::vector<uint64_t>& words) {
    command_.program.clear();
    command_.swept_axes = 0;
    for (const uint64_t word : words) {
      const VectorInstruction in = DecodeVectorInstruction(word);
      const VectorOpInfo* op = VectorOpOf(in.code);
      if (op == nullptr || (word & kReservedBits) != 0) {
        Refuse(fmt::format("{:#018x} is an illegal instruction", word));
      }
      if (op->slot == VectorSlot::kNone) FollowSweeps(in);
      if (in.code == kHalt) return;
      if (in.constant != ConstantSource::kNone) CheckConstant(in, *op);
      CheckImmediate(in, *op);
      command_.program.push_back(in);
    }
    throw Fault("the vector program has no v.halt");
  }

 private:
  [[noreturn]] void Refuse(const std::string& cause) const {
    const size_t index = command_.program.size();
    throw Fault(fmt::format("instruction {} of the vector program at {:#x}: {}", index,
                            command_.tile.program, cause));
  }

  void FollowSweeps(const VectorInstruction& in) {
    if (in.code == kNext && !in_sweep_) Refuse("v.next has no v.sweep");
    if (in.code != kNext && in_sweep_) Refuse("the v.sweep before this has no v.next");
    in_sweep_ = in.code == kSweep;
    if (!in_sweep_) return;
    if (in.immediate == 0 || in.immediate >> kVectorAxes != 0) {
      Refuse(fmt::format("v.sweep must name axes from 0 to {}", kVectorAxes - 1));
    }
    if (command_.swept_axes != 0 && command_.swept_axes != in.immediate) {
      Refuse("v.sweep names other axes than the one before it");
    }
    command_.swept_axes = in.immediate;
  }

  void CheckConstant(const VectorInstruction& in, const VectorOpInfo& op) const {
    const bool has_free_immediate =
        op.form >= VectorForm::kUnary && op.form <= VectorForm::kTernary;
    const bool is_read = in.constant == ConstantSource::kA ||
                         (in.constant == ConstantSource::kB ? ReadsB(op.form) : ReadsC(op.form));
    if (!has_free_immediate || !is_read) {
      Refuse(fmt::format("{} cannot take a constant there", op.mnemonic));
    }
  }

  void CheckImmediate(const VectorInstruction& in, const VectorOpInfo& op) const {
    const auto require_below = [&](size_t count, const char* what) {
      if (in.immediate < count) return;
      Refuse(fmt::format("{} names {} {}, but there are only {}", op.mnemonic, what, in.immediate,
                         count));
    };
    if (IsAccess(op.form)) return require_below(command_.operands.size(), "operand");
    if (in.code == VectorCode("v.param"))
      return require_below(command_.parameters.size(), "parameter");
    if (op.form == VectorForm::kNumber) return require_below(kVectorAxes, "axis");
    if (op.slot == VectorSlot::kCrossLane) require_below(kSublaneAxis + 1, "axis");
  }

  VectorCommand& command_;
  bool in_sweep_ = false;
};

void CheckOperand(size_t index, const VectorOperand& operand) {
  if (!IsKnown(operand.type)) {
    throw Fault(fmt::format("vector operand {} has type {}, which is no type", index,
                            static_cast<int>(operand.type)));
  }
  if (BytesOf(operand.type) > 4) {
    throw Fault(fmt::format("vector operand {} has type {}, which is wider than a lane", index,
                            NameOf(operand.type)));
  }
  if ((operand.reserved[0] | operand.reserved[1] | operand.reserved[2]) != 0) {
    throw Fault(fmt::format("the reserved bytes of vector operand {} must be 0", index));
  }
}

// The positions of a tile at which an instruction runs.
struct Reach {
  std::array<int64_t, kVectorAxes> extent;
  uint64_t positions = 1;
};

Reach ReachOf(const VectorConfig& unit, const VectorCommand& command, bool in_sweep) {
  const std::array<int64_t, kVectorAxes> one_vector = {unit.lanes, unit.sublanes, 1, 1, 1, 1};
  Reach reach;
  for (int axis = 0; axis < kVectorAxes; ++axis) {
    const int64_t extent = ExtentOf(command.tile, axis);
    const bool stands = !in_sweep && command.Sweeps(axis);
    reach.extent[axis] = stands ? std::min(extent, one_vector[axis]) : extent;
    reach.positions *= reach.extent[axis];
  }
  return reach;
}

void CheckBounds(const VectorCommand& command, const VectorInstruction& in, VectorForm form,
                 const Reach& reach, int64_t vmem_bytes) {
  const VectorOperand& operand = command.operands[in.immediate];
  int64_t begin = operand.address;
  int64_t end = begin + BytesOf(operand.type);
  const auto extend = [&](int64_t count, int64_t stride) {
    // Anything this far out is refused, and the sum of all axes still fits.
    constexpr int64_t kFar = int64_t{1} << 59;
    const int64_t span = std::clamp((count - 1) * stride, -kFar, kFar);
    (span < 0 ? begin : end) += span;
  };
  for (int axis = 0; axis < command.tile.rank; ++axis)
    extend(reach.extent[axis], operand.stride[axis]);
  if (form == VectorForm::kGather || form == VectorForm::kScatter) {
    if (operand.index_count == 0) return;
    extend(operand.index_count, operand.index_stride);
  }
  if (IsInVmem(begin, end, vmem_bytes)) return;
  throw Fault(
      fmt::format("vector operand {} {}", in.immediate, OutsideVmemText(begin, end, vmem_bytes)),
      FaultCause::kAddress);
}

void CheckLength(const VectorConfig& unit, const VectorCommand& command) {
  auto steps = static_cast<double>(command.program.size() + 1);
  for (int axis = 0; axis < command.tile.rank; ++axis) {
    steps *= static_cast<double>(VectorsAlong(unit, command.tile, axis));
  }
  if (steps <= kMaxVectorSteps) return;
  throw Fault(fmt::format("the tile's vectors times the program's length is {:g}; the limit is {}",
                          steps, kMaxVectorSteps));
}

}  // namespace

bool VectorCommand::IsEmpty() const {
  return std::find(tile.extent, tile.extent + tile.rank, 0U) != tile.extent + tile.rank;
}

void DecodeVectorCommand(const uint8_t* descriptor, const std::vector<uint64_t>& words,
                         VectorCommand& command) {
  const VectorDescriptor& tile = command.tile = ReadAs<VectorDescriptor>(descriptor);
  if (tile.rank > kVectorAxes) {
    throw Fault(fmt::format("vector rank is {}; the most is {}", tile.rank, kVectorAxes));
  }
  if (tile.keep_bits > 1) throw Fault("keep_bits of a vector descriptor must be 0 or 1");
  const uint8_t* next = descriptor + sizeof tile;
  command.operands.resize(tile.operand_count);
  for (size_t i = 0; i < tile.operand_count; ++i, next += sizeof(VectorOperand)) {
    CheckOperand(i, command.operands[i] = ReadAs<VectorOperand>(next));
  }
  command.parameters.resize(tile.parameter_count);
  for (size_t i = 0; i < tile.parameter_count; ++i, next += sizeof(uint32_t)) {
    command.parameters[i] = ReadAs<uint32_t>(next);
  }
  ProgramDecoder(command).Decode(words);
}

VectorWork MeasureVectorCommand(const VectorConfig& unit, const VectorCommand& command,
                                int64_t vmem_bytes) {
  VectorWork work;
  if (command.IsEmpty()) return work;
  CheckLength(unit, command);
  const Reach outside = ReachOf(unit, command, /*in_sweep=*/false);
  const Reach inside = ReachOf(unit, command, /*in_sweep=*/true);
  const Reach* reach = &outside;
  for (const VectorInstruction& in : command.program) {
    const VectorOpInfo& op = *VectorOpOf(in.code);
    if (op.slot == VectorSlot::kNone) {
      reach = in.code == kSweep ? &inside : &outside;
      continue;
    }
    work.lane_ops += reach->positions;
    if (CountsMacs(in.code)) work.macs += reach->positions;
    if (!IsAccess(op.form)) continue;
    CheckBounds(command, in, op.form, *reach, vmem_bytes);
    (op.slot == VectorSlot::kLoad ? work.bytes_read : work.bytes_written) +=
        reach->positions * BytesOf(command.operands[in.immediate].type);
  }
  return work;
}

}  // namespace tpuvp
