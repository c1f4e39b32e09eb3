#include "models/vector/interpreter.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "models/arch/isa/memory_map.h"
#include "models/arch/numerics/bits.h"
#include "models/vector/kernels.h"
#include "models/vector/registers.h"
#include "models/vector/slices.h"
#include "support/host_threads.h"

namespace tpuvp {
namespace {

constexpr uint8_t kMove = VectorCode("v.move");
constexpr uint8_t kParam = VectorCode("v.param");

// An instruction with its registers and constants found.
struct Step {
  VectorForm form;
  uint8_t code;
  uint32_t immediate;
  uint32_t* d;
  const uint32_t* a;
  const uint32_t* b;
  const uint32_t* c;
};

// Registers hold only the lanes that the tile can make active, row after row, so that a small tile
// costs little and a whole vector is one loop.
class Interpreter {
 public:
  Interpreter(const VectorConfig& unit, const VectorCommand& command, uint8_t* vmem, bool watch,
              const std::vector<LaneFlip>& flips)
      : kernels_(command.tile.keep_bits != 0 ? HostKernelsKeepingBits() : HostVectorKernels()),
        command_(command),
        flips_(flips),
        vmem_(vmem),
        watch_(watch),
        vector_size_{unit.lanes, unit.sublanes, 1, 1, 1, 1},
        width_(std::min(unit.lanes, ExtentOf(command.tile, kLaneAxis))),
        height_(std::min(unit.sublanes, ExtentOf(command.tile, kSublaneAxis))),
        registers_(width_ * height_, command.program.size()),
        scratch_(registers_.Scratch()) {
    steps_.reserve(command.program.size());
    for (const VectorInstruction& in : command.program) steps_.push_back(Bind(in));
  }

  std::optional<NonFinite> Run() {
    do {
      RunProgram();
    } while (Advance(~command_.swept_axes));
    return non_finite_;
  }

  // Runs the vectors at one position of an axis that is not swept.
  void RunSlice(int axis, int64_t position) {
    origin_[axis] = position * vector_size_[axis];
    Advance(0);
    do {
      RunProgram();
    } while (Advance(~(command_.swept_axes | 1U << axis)));
  }

 private:
  Step Bind(const VectorInstruction& in) {
    if (in.code == kParam) {
      const uint32_t* value = registers_.Constant(command_.parameters[in.immediate]);
      return {VectorForm::kUnary, kMove, 0, registers_.Register(in.d), value, value, value};
    }
    const VectorForm form = VectorOpOf(in.code)->form;
    const auto source = [&](bool is_read, ConstantSource which, int number) -> const uint32_t* {
      if (!is_read) return scratch_;
      return in.constant == which ? registers_.Constant(in.immediate) : registers_.Register(number);
    };
    return {form,
            in.code,
            in.immediate,
            WritesD(form) ? registers_.Register(in.d) : nullptr,
            source(ReadsA(form), ConstantSource::kA, in.a),
            source(ReadsB(form), ConstantSource::kB, in.b),
            source(ReadsC(form), ConstantSource::kC, in.c)};
  }

  // Moves to the next vector along the given axes. After the last, returns false at the first.
  bool Advance(uint32_t axes) {
    bool moved = false;
    for (int axis = 0; axis < command_.tile.rank && !moved; ++axis) {
      if ((axes >> axis & 1) == 0) continue;
      origin_[axis] += vector_size_[axis];
      moved = origin_[axis] < command_.tile.extent[axis];
      if (!moved) origin_[axis] = 0;
    }
    cols_ = std::min(width_, ExtentOf(command_.tile, kLaneAxis) - origin_[kLaneAxis]);
    rows_ = std::min(height_, ExtentOf(command_.tile, kSublaneAxis) - origin_[kSublaneAxis]);
    return moved;
  }

  void RunProgram() {
    const bool has_flips = !flips_.empty();
    size_t sweep = 0;
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      switch (step.form) {
        case VectorForm::kAxisSet:
          sweep = i;
          break;
        case VectorForm::kNone:
          if (Advance(command_.swept_axes)) i = sweep;
          break;
        case VectorForm::kLoad:
          Load(step);
          break;
        case VectorForm::kStore:
          Store(step);
          break;
        case VectorForm::kGather:
        case VectorForm::kScatter:
          AccessByIndex(step);
          break;
        case VectorForm::kNumber:
          Iota(step);
          break;
        case VectorForm::kReduce:
          step.immediate == kLaneAxis ? ReduceLanes(step) : ReduceSublanes(step);
          break;
        case VectorForm::kPermute:
          Permute(step);
          break;
        default:
          Compute(step);
      }
      if (has_flips) Flip(i);
    }
  }

  void Flip(size_t instruction) const {
    const auto [first, last] =
        std::equal_range(flips_.begin(), flips_.end(), LaneFlip{origin_, instruction});
    for (auto flip = first; flip != last; ++flip) {
      steps_[instruction].d[flip->sublane * width_ + flip->lane] ^= flip->mask;
    }
  }

  void Compute(const Step& step) const {
    const VectorKernels::Arithmetic kernel = kernels_.arithmetic[step.code];
    if (cols_ == width_) return kernel(step.d, step.a, step.b, step.c, rows_ * width_);
    for (int64_t at = 0; at < rows_ * width_; at += width_) {
      kernel(step.d + at, step.a + at, step.b + at, step.c + at, cols_);
    }
  }

  // The offset in VMEM of the current vector's first lane.
  int64_t OffsetOf(const VectorOperand& operand) const {
    int64_t offset = operand.address - static_cast<int64_t>(kVmemBase);
    for (int axis = 0; axis < command_.tile.rank; ++axis) {
      offset += origin_[axis] * operand.stride[axis];
    }
    return offset;
  }

  // Calls `visit(first lane, offset, stride, count)` for runs of evenly spaced active lanes.
  template <typename Visit>
  void ForEachRun(const VectorOperand& operand, Visit visit) const {
    const int64_t offset = OffsetOf(operand);
    const int64_t lane_stride = operand.stride[kLaneAxis];
    const int64_t sublane_stride = operand.stride[kSublaneAxis];
    if (width_ == 1) return visit(0, offset, sublane_stride, rows_);
    if (cols_ == width_ && sublane_stride == lane_stride * width_) {
      return visit(0, offset, lane_stride, rows_ * width_);
    }
    for (int64_t row = 0; row < rows_; ++row) {
      visit(row * width_, offset + row * sublane_stride, lane_stride, cols_);
    }
  }

  void Load(const Step& step) const {
    const VectorOperand& operand = command_.operands[step.immediate];
    const VectorKernels::Load load = kernels_.load[static_cast<size_t>(operand.type)];
    ForEachRun(operand, [&](int64_t lane, int64_t offset, int64_t stride, int64_t count) {
      load(step.d + lane, vmem_ + offset, stride, count);
    });
  }

  void Store(const Step& step) {
    const VectorOperand& operand = command_.operands[step.immediate];
    const VectorKernels::Store store = kernels_.store[static_cast<size_t>(operand.type)];
    ForEachRun(operand, [&](int64_t lane, int64_t offset, int64_t stride, int64_t count) {
      store(step.a + lane, vmem_ + offset, stride, count);
      for (int64_t i = 0; watch_ && i < count; ++i) Watch(operand.type, offset + i * stride);
    });
  }

  void AccessByIndex(const Step& step) {
    const VectorOperand& operand = command_.operands[step.immediate];
    const auto type = static_cast<size_t>(operand.type);
    ForEachRun(operand, [&](int64_t first, int64_t offset, int64_t stride, int64_t count) {
      for (int64_t lane = first; lane < first + count; ++lane, offset += stride) {
        const int64_t index = step.b[lane];
        if (index >= operand.index_count) {
          if (step.form == VectorForm::kGather) step.d[lane] = 0;
          continue;
        }
        const int64_t element = offset + index * operand.index_stride;
        if (step.form == VectorForm::kGather) {
          kernels_.load[type](step.d + lane, vmem_ + element, 0, 1);
        } else {
          kernels_.store[type](step.a + lane, vmem_ + element, 0, 1);
          if (watch_) Watch(operand.type, element);
        }
      }
    });
  }

  void Watch(ElementType type, int64_t offset) {
    if (!IsFloat(type)) return;
    uint32_t bits = 0;
    kernels_.load[static_cast<size_t>(type)](&bits, vmem_ + offset, 0, 1);
    if (IsFiniteF32(bits)) return;
    non_finite_ = {kVmemBase + offset, bits};
    watch_ = false;
  }

  void Fill(uint32_t* lanes, uint32_t value) const {
    constexpr auto kWord = static_cast<size_t>(ElementType::kU32);
    kernels_.load[kWord](lanes, reinterpret_cast<const uint8_t*>(&value), 0, cols_);
  }

  void Iota(const Step& step) const {
    const uint32_t axis = step.immediate;
    for (int64_t row = 0; row < rows_; ++row) {
      uint32_t* lanes = step.d + row * width_;
      const auto first = static_cast<uint32_t>(origin_[axis] + (axis == kSublaneAxis ? row : 0));
      axis == kLaneAxis ? std::iota(lanes, lanes + cols_, first) : Fill(lanes, first);
    }
  }

  void ReduceLanes(const Step& step) const {
    for (int64_t at = 0; at < rows_ * width_; at += width_) {
      std::copy_n(step.a + at, cols_, scratch_);
      kernels_.reduce[step.code](scratch_, cols_, 1);
      Fill(step.d + at, scratch_[0]);
    }
  }

  void ReduceSublanes(const Step& step) const {
    std::copy_n(step.a, rows_ * width_, scratch_);
    kernels_.reduce[step.code](scratch_, rows_, width_);
    for (int64_t row = 0; row < rows_; ++row) std::copy_n(scratch_, cols_, step.d + row * width_);
  }

  void Permute(const Step& step) const {
    const bool along_lanes = step.immediate == kLaneAxis;
    const auto size = static_cast<uint32_t>(vector_size_[step.immediate]);
    std::copy_n(step.a, height_ * width_, scratch_);
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t col = 0; col < cols_; ++col) {
        const int64_t from = step.b[row * width_ + col] % size;
        const int64_t from_row = along_lanes ? row : from;
        const int64_t from_col = along_lanes ? from : col;
        // A lane that is never active still holds its zero.
        const bool is_held = from_row < height_ && from_col < width_;
        step.d[row * width_ + col] = is_held ? scratch_[from_row * width_ + from_col] : 0;
      }
    }
  }

  const VectorKernels& kernels_;
  const VectorCommand& command_;
  const std::vector<LaneFlip>& flips_;
  uint8_t* const vmem_;
  bool watch_;
  std::optional<NonFinite> non_finite_;
  const std::array<int64_t, kVectorAxes> vector_size_;
  const int64_t width_;
  const int64_t height_;
  Registers registers_;
  uint32_t* const scratch_;
  std::vector<Step> steps_;

  // The current vector: its position in the tile, and its active lanes and sublanes.
  std::array<int64_t, kVectorAxes> origin_{};
  int64_t cols_ = width_;
  int64_t rows_ = height_;
};

}  // namespace

std::optional<NonFinite> RunVectorCommand(const VectorConfig& unit, const VectorCommand& command,
                                          uint8_t* vmem, bool watch_non_finite,
                                          const std::vector<LaneFlip>& flips,
                                          HostThreads* threads) {
  if (command.IsEmpty()) return std::nullopt;
  const bool may_share = threads != nullptr && !watch_non_finite && flips.empty();
  const std::optional<Slices> slices =
      may_share ? IndependentSlicesOf(unit, command) : std::nullopt;
  if (!slices) return Interpreter(unit, command, vmem, watch_non_finite, flips).Run();
  threads->Share(slices->count, [&](const HostThreads::NextPart& next) {
    Interpreter interpreter(unit, command, vmem, /*watch=*/false, flips);
    while (const std::optional<int64_t> slice = next()) interpreter.RunSlice(slices->axis, *slice);
  });
  return std::nullopt;
}

}  // namespace tpuvp
