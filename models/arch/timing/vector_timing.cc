#include "models/arch/timing/vector_timing.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/arithmetic.h"

namespace tpuvp {
namespace {

constexpr std::array<const VectorOpInfo*, 256> kOpByCode = [] {
  std::array<const VectorOpInfo*, 256> table{};
  for (const VectorOpInfo& op : kVectorOps) table[op.code] = &op;
  return table;
}();

constexpr uint8_t kSweep = VectorCode("v.sweep");
constexpr uint8_t kNext = VectorCode("v.next");
constexpr uint8_t kRoundF16 = VectorCode("v.round.f16");
constexpr size_t kSlotCount = static_cast<size_t>(VectorSlot::kCrossLane) + 1;

// Adds up a program's use of each slot, and follows its chains of dependent instructions.
class Schedule {
 public:
  Schedule(const VectorConfig& unit, const VectorDescriptor& tile, const VectorOperand* operands)
      : unit_(unit),
        operands_(operands),
        lanes_(std::min(unit.lanes, ExtentOf(tile, kLaneAxis))),
        sublanes_(std::min(unit.sublanes, ExtentOf(tile, kSublaneAxis))) {}

  void Add(const VectorInstruction& in, double repeats) {
    const VectorOpInfo& op = *kOpByCode[in.code];
    if (op.slot == VectorSlot::kNone) return;
    repeats_ = repeats;
    const int64_t done = SourcesReady(in, op.form) + Issue(in, op);
    if (WritesD(op.form)) ready_[in.d] = done;
    longest_chain_ = std::max(longest_chain_, done);
  }

  VectorTiming Timing() const {
    const std::array<double, kSlotCount> cycles = {
        0,
        Uses(VectorSlot::kLoad) / static_cast<double>(unit_.load_slots),
        Uses(VectorSlot::kStore) / static_cast<double>(unit_.store_slots),
        Uses(VectorSlot::kAlu) / static_cast<double>(unit_.alu_slots),
        Uses(VectorSlot::kTranscendental) * unit_.transcendental_cycles,
        Uses(VectorSlot::kCrossLane) * unit_.cross_lane_cycles};
    const auto busiest = std::max_element(cycles.begin(), cycles.end());
    return {static_cast<int64_t>(std::ceil(*busiest)), unit_.latency_cycles + longest_chain_};
  }

 private:
  double Uses(VectorSlot slot) const { return uses_[static_cast<size_t>(slot)]; }
  void Use(VectorSlot slot, double uses) { uses_[static_cast<size_t>(slot)] += uses * repeats_; }

  int64_t SourcesReady(const VectorInstruction& in, VectorForm form) const {
    const int64_t a = ReadsA(form) && in.constant != ConstantSource::kA ? ready_[in.a] : 0;
    const int64_t b = ReadsB(form) && in.constant != ConstantSource::kB ? ready_[in.b] : 0;
    const int64_t c = ReadsC(form) && in.constant != ConstantSource::kC ? ready_[in.c] : 0;
    return std::max({a, b, c});
  }

  // Each Issue function charges the slots, and returns the instruction's latency.
  int64_t Issue(const VectorInstruction& in, const VectorOpInfo& op) {
    switch (op.slot) {
      case VectorSlot::kLoad:
      case VectorSlot::kStore:
        return IssueAccess(operands_[in.immediate], op);
      case VectorSlot::kTranscendental:
        Use(op.slot, op.slot_uses);
        return op.slot_uses * unit_.transcendental_latency_cycles;
      case VectorSlot::kCrossLane:
        return in.immediate == kLaneAxis ? IssueAcrossLanes() : IssueAcrossSublanes(op.form);
      default:
        if (in.code == kRoundF16) HoldAlus(unit_.f16_rounding_cycles);
        return IssueOnAlu(op.slot_uses);
    }
  }

  int64_t IssueOnAlu(int uses) {
    Use(VectorSlot::kAlu, uses);
    return uses;
  }

  int64_t IssueAcrossLanes() {
    Use(VectorSlot::kCrossLane, 1);
    return unit_.cross_lane_latency_cycles;
  }

  // The sublanes of a lane share their ALUs, so a reduction is a rotate and an add for each level.
  int64_t IssueAcrossSublanes(VectorForm form) {
    int levels = 0;
    while ((int64_t{1} << levels) < unit_.sublanes) ++levels;
    return IssueOnAlu(form == VectorForm::kReduce ? std::max(1, 2 * levels) : 1);
  }

  int64_t IssueAccess(const VectorOperand& operand, const VectorOpInfo& op) {
    if (operand.type == ElementType::kF16) {
      HoldAlus(op.slot == VectorSlot::kLoad ? unit_.f16_widening_cycles
                                            : unit_.f16_rounding_cycles);
    }
    const bool indexed = op.form == VectorForm::kGather || op.form == VectorForm::kScatter;
    const int bytes = BytesOf(operand.type);
    const int32_t lane_stride = operand.stride[kLaneAxis];
    if (!indexed && (lanes_ == 1 || lane_stride == 0 || lane_stride == bytes)) {
      Use(op.slot, 1);
      return 1;
    }
    if (!indexed && operand.stride[kSublaneAxis] == bytes && sublanes_ > 1) {
      Use(op.slot, 1);
      return 1 + IssueAcrossLanes();
    }
    // Elements from all over VMEM hold every port for as long as they take.
    const int64_t cycles = CeilDiv(lanes_ * sublanes_, unit_.strided_elements_per_cycle);
    const int64_t ports = op.slot == VectorSlot::kLoad ? unit_.load_slots : unit_.store_slots;
    Use(op.slot, static_cast<double>(cycles * ports));
    return cycles;
  }

  void HoldAlus(double cycles) {
    Use(VectorSlot::kAlu, cycles * static_cast<double>(unit_.alu_slots));
  }

  const VectorConfig& unit_;
  const VectorOperand* operands_;
  const int64_t lanes_;  // Active in the first vector, which is the fullest.
  const int64_t sublanes_;
  double repeats_ = 0;  // Of the instruction being added.
  std::array<double, kSlotCount> uses_{};
  std::array<int64_t, kVectorRegisters> ready_{};
  int64_t longest_chain_ = 0;
};

uint32_t SweptAxes(const std::vector<VectorInstruction>& program) {
  for (const VectorInstruction& in : program) {
    if (in.code == kSweep) return in.immediate;
  }
  return 0;
}

}  // namespace

const VectorOpInfo* VectorOpOf(uint8_t code) { return kOpByCode[code]; }

int64_t VectorsAlong(const VectorConfig& unit, const VectorDescriptor& tile, int axis) {
  const int64_t extent = ExtentOf(tile, axis);
  if (axis > kSublaneAxis) return extent;
  return CeilDiv(extent, axis == kLaneAxis ? unit.lanes : unit.sublanes);
}

VectorTiming TimeVector(const VectorConfig& unit, const VectorDescriptor& tile,
                        const VectorOperand* operands,
                        const std::vector<VectorInstruction>& program) {
  const uint32_t swept_axes = SweptAxes(program);
  double runs = 1;
  double vectors = 1;
  for (int axis = 0; axis < tile.rank; ++axis) {
    const auto count = static_cast<double>(VectorsAlong(unit, tile, axis));
    vectors *= count;
    if ((swept_axes >> axis & 1) == 0) runs *= count;
  }
  if (vectors == 0) return {0, unit.latency_cycles};

  Schedule schedule(unit, tile, operands);
  double repeats = runs;
  for (const VectorInstruction& in : program) {
    if (in.code == kSweep) repeats = vectors;
    if (in.code == kNext) repeats = runs;
    schedule.Add(in, repeats);
  }
  return schedule.Timing();
}

}  // namespace tpuvp
