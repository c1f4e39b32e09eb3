#include "models/arch/isa/commands/vector.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/arch/isa/vector_isa.h"

namespace tpuvp {
namespace {

static_assert(ByteSet::kMaxAxes > kVectorAxes);

// Outside a sweep, the swept axes stand at their first vector.
ByteSetBuilder OperandBytes(const VectorDescriptor& d, const VectorOperand& operand,
                            uint32_t standing_axes, const VectorShape& shape) {
  ByteSetBuilder bytes(operand.address, BytesOf(operand.type));
  for (int axis = 0; axis < d.rank; ++axis) {
    uint64_t count = d.extent[axis];
    if ((standing_axes >> axis & 1) != 0) {
      const int width = axis == kLaneAxis ? shape.lanes : axis == kSublaneAxis ? shape.sublanes : 1;
      count = std::min<uint64_t>(count, width);
    }
    bytes.Repeat(count, operand.stride[axis]);
  }
  return bytes;
}

}  // namespace

void AppendVectorFootprints(const CommandOperands& command, const VectorShape& shape,
                            std::vector<Footprint>& out) {
  constexpr uint8_t kSweep = VectorCode("v.sweep");
  constexpr uint8_t kNext = VectorCode("v.next");
  constexpr uint8_t kLoad = VectorCode("v.load");
  constexpr uint8_t kStore = VectorCode("v.store");
  constexpr uint8_t kGather = VectorCode("v.gather");
  constexpr uint8_t kScatter = VectorCode("v.scatter");
  const auto d = command.Read<VectorDescriptor>();
  if (d.rank > kVectorAxes) return;
  uint32_t swept_axes = 0;
  for (const uint64_t word : *command.program) {
    const VectorInstruction in = DecodeVectorInstruction(word);
    if (in.code == kSweep) swept_axes = in.immediate;
  }

  bool in_sweep = false;
  for (const uint64_t word : *command.program) {
    const VectorInstruction in = DecodeVectorInstruction(word);
    if (in.code == kSweep || in.code == kNext) in_sweep = in.code == kSweep;
    const bool is_write = in.code == kStore || in.code == kScatter;
    const bool is_indexed = in.code == kGather || in.code == kScatter;
    if (!(in.code == kLoad || is_write || is_indexed) || in.immediate >= d.operand_count) continue;
    const auto operand =
        command.Read<VectorOperand>(sizeof d + in.immediate * sizeof(VectorOperand));
    if (!IsKnown(operand.type)) continue;
    ByteSetBuilder bytes = OperandBytes(d, operand, in_sweep ? 0 : swept_axes, shape);
    if (is_indexed) bytes.Repeat(operand.index_count, operand.index_stride);
    AppendFootprint(bytes, {{}, is_write, is_indexed, kThisCore, operand.type}, out);
  }
}

std::string DescribeVector(const CommandOperands& command) {
  const auto d = command.Read<VectorDescriptor>();
  std::vector<uint32_t> addresses;
  for (int i = 0; i < d.operand_count; ++i) {
    addresses.push_back(command.Read<VectorOperand>(sizeof d + i * sizeof(VectorOperand)).address);
  }
  return fmt::format("vector program={:#x} extent=[{}] operands=[{:#x}]", d.program,
                     fmt::join(d.extent, d.extent + std::min<int>(d.rank, kVectorAxes), ","),
                     fmt::join(addresses, ","));
}

}  // namespace tpuvp
