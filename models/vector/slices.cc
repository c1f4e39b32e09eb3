#include "models/vector/slices.h"

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <cstring>

#include "support/arithmetic.h"

namespace tpuvp {
namespace {

constexpr double kLeastSharedLaneOps = 1 << 17;
constexpr int64_t kFewestSlices = 4;

struct OperandUses {
  std::bitset<kMaxVectorOperands> used;
  std::bitset<kMaxVectorOperands> stored;
};

// Nothing if a vector could see what an earlier one left in a register, or indices pick the bytes.
std::optional<OperandUses> UsesWithoutCarries(const VectorCommand& command) {
  constexpr uint8_t kParameter = VectorCode("v.param");
  std::bitset<kVectorRegisters> written;
  std::bitset<kVectorRegisters> read_first;
  OperandUses uses;
  for (const VectorInstruction& in : command.program) {
    const VectorForm form = VectorOpOf(in.code)->form;
    // A permutation reads lanes that are not active, and so hold older values.
    if (form == VectorForm::kPermute || form == VectorForm::kGather ||
        form == VectorForm::kScatter) {
      return std::nullopt;
    }
    const auto read = [&](bool is_read, ConstantSource which, int number) {
      if (is_read && in.code != kParameter && in.constant != which && !written[number])
        read_first.set(number);
    };
    read(ReadsA(form), ConstantSource::kA, in.a);
    read(ReadsB(form), ConstantSource::kB, in.b);
    read(ReadsC(form), ConstantSource::kC, in.c);
    if (WritesD(form)) written.set(in.d);
    if (form == VectorForm::kLoad || form == VectorForm::kStore) uses.used.set(in.immediate);
    if (form == VectorForm::kStore) uses.stored.set(in.immediate);
  }
  return (read_first & written).any() ? std::nullopt : std::optional(uses);
}

struct OperandSpan {
  int64_t first;
  int64_t end;
};

// Over all axes but the one given.
OperandSpan SpanOf(const VectorOperand& operand, const VectorDescriptor& tile,
                   int skipped_axis = -1) {
  OperandSpan span{operand.address, int64_t{operand.address} + BytesOf(operand.type)};
  for (int axis = 0; axis < tile.rank; ++axis) {
    if (axis == skipped_axis) continue;
    const int64_t reach = (int64_t{tile.extent[axis]} - 1) * operand.stride[axis];
    (reach < 0 ? span.first : span.end) += reach;
  }
  return span;
}

bool StoresStayInTheirSlice(const VectorCommand& command, const OperandUses& uses, int axis) {
  for (size_t store = 0; store < command.operands.size(); ++store) {
    if (!uses.stored[store]) continue;
    const VectorOperand& result = command.operands[store];
    const OperandSpan slice = SpanOf(result, command.tile, axis);
    if (std::abs(int64_t{result.stride[axis]}) < slice.end - slice.first) return false;
    const OperandSpan whole = SpanOf(result, command.tile);
    for (size_t index = 0; index < command.operands.size(); ++index) {
      const VectorOperand& other = command.operands[index];
      if (!uses.used[index] || std::memcmp(&other, &result, sizeof other) == 0) continue;
      const OperandSpan span = SpanOf(other, command.tile);
      if (span.first < whole.end && whole.first < span.end) return false;
    }
  }
  return true;
}

}  // namespace

std::optional<Slices> IndependentSlicesOf(const VectorConfig& unit, const VectorCommand& command) {
  const VectorDescriptor& tile = command.tile;
  double lane_ops = command.program.size();
  for (int axis = 0; axis < tile.rank; ++axis) lane_ops *= tile.extent[axis];
  if (lane_ops < kLeastSharedLaneOps) return std::nullopt;
  const std::optional<OperandUses> uses = UsesWithoutCarries(command);
  for (int axis = tile.rank - 1; uses && axis >= 0; --axis) {
    const int64_t thickness = axis == kLaneAxis      ? unit.lanes
                              : axis == kSublaneAxis ? unit.sublanes
                                                     : 1;
    const int64_t count = CeilDiv(tile.extent[axis], thickness);
    if (count >= kFewestSlices && !command.Sweeps(axis) &&
        StoresStayInTheirSlice(command, *uses, axis)) {
      return Slices{axis, count};
    }
  }
  return std::nullopt;
}

}  // namespace tpuvp
