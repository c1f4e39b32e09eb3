#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "firmware/compiler/kernels/kernels.h"
#include "firmware/compiler/kernels/matmul_operand.h"
#include "firmware/compiler/kernels/matmul_tiling.h"
#include "firmware/compiler/kernels/vector_commands.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

constexpr int kMxuStage = 2;  // After loading and converting.
// The estimates are rough, so a transposing epilogue must bring the time below this share.
constexpr double kSwapSaving = 0.9;

const Axis& MinorAxisOfOutput(const Fusion& fusion) {
  const std::map<int, int64_t>& steps = fusion.outputs[0].access.element.steps;
  const auto minor = std::min_element(steps.begin(), steps.end(), [](const auto& a, const auto& b) {
    return std::abs(a.second) < std::abs(b.second);
  });
  return fusion.axes[minor->first];
}

// The MXU writes rows, so the output's minor axis had better be one of rhs.
bool HasMinorAxisInRows(const Fusion& fusion) {
  return !fusion.AxesOf(Axis::Role::kColumn).empty() &&
         MinorAxisOfOutput(fusion).role == Axis::Role::kRow;
}

// Such an epilogue lays the output's minor axis across the lanes, or that of the sums.
double TransposingCyclesPerElement(const Fusion& fusion, int column_axis,
                                   const VectorConfig& unit) {
  const auto lanes_used = [&](const Axis& axis) {
    return 1.0 * axis.extent / CeilDiv(axis.extent, unit.lanes);
  };
  const double lanes =
      std::max(lanes_used(MinorAxisOfOutput(fusion)), lanes_used(fusion.axes[column_axis]));
  return unit.cross_lane_cycles / (lanes * unit.sublanes);
}

Fusion WithOperandsSwapped(Fusion fusion) {
  std::swap(fusion.product->lhs, fusion.product->rhs);
  std::swap(fusion.product->producers[0], fusion.product->producers[1]);
  for (Axis& axis : fusion.axes) {
    if (axis.role == Axis::Role::kRow) {
      axis.role = Axis::Role::kColumn;
    } else if (axis.role == Axis::Role::kColumn) {
      axis.role = Axis::Role::kRow;
    }
  }
  return fusion;
}

// The vector unit's part in a product of f16, which no MXU takes.
Fusion ConversionOf(const Fusion& fusion) {
  Fusion conversion;
  conversion.axes = fusion.axes;
  conversion.inputs.emplace_back();
  conversion.terms = {{Term::Kind::kInput}};
  conversion.outputs.emplace_back();
  return conversion;
}

// For sorting axes minor first. A broadcast axis is major.
int64_t Remoteness(const Strided& tensor, int axis) {
  const int64_t stride = std::abs(tensor.view.strides[axis]);
  return stride == 0 ? std::numeric_limits<int64_t>::max() : stride;
}

// An operand as the axes would run through it if it were stored. One that a producer makes has the
// order of its largest input. An axis along which that stays the same, as between the halves of a
// packed byte, is minor among those of its role, so that one tile has all that a byte gives. But
// the input's own minor axis keeps the lanes, if the role has another.
Strided FactorOf(const Fusion& fusion, int operand, const Emitter& emitter) {
  const Product& product = *fusion.product;
  Strided factor = emitter.Bind(operand == 0 ? product.lhs : product.rhs, fusion.axes.size());
  if (!product.producers[operand]) return factor;
  factor.type = product.producers[operand]->type;
  const std::vector<int> minor_first = factor.MinorFirst();
  std::vector<int64_t>& strides = factor.view.strides;
  for (int64_t& stride : strides) stride = 2 * std::abs(stride);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != 0) continue;
    for (const int other : minor_first) {
      if (fusion.axes[other].role != fusion.axes[axis].role) continue;
      strides[axis] = strides[other] - 1;
      if (other != minor_first[0]) break;
    }
  }
  return factor;
}

class MatmulLowering {
 public:
  MatmulLowering(const Fusion& fusion, Emitter& emitter) : fusion_(fusion), emitter_(emitter) {
    const size_t rank = fusion.axes.size();
    const Strided lhs = FactorOf(fusion, 0, emitter);
    const Strided rhs = FactorOf(fusion, 1, emitter);
    const Strided output = emitter.Bind(fusion.outputs[0].access, rank);
    problem_.extents = fusion.Extents();
    GroupAxes(kM, Axis::Role::kRow, lhs);
    GroupAxes(kN, Axis::Role::kColumn, rhs);
    const Strided& larger =
        SizeOf(kM, problem_.extents) >= SizeOf(kN, problem_.extents) ? lhs : rhs;
    GroupAxes(kK, Axis::Role::kContracted, larger);
    GroupAxes(kBatch, Axis::Role::kBatch, larger);
    problem_.lhs = HasProducer(0) ? Produced(0, lhs, kM, kK) : Operand(lhs, kM, kK);
    problem_.rhs = HasProducer(1) ? Produced(1, rhs, kK, kN) : Operand(rhs, kK, kN);
    problem_.f32_passes = fusion.product->f32_passes;
    if (fusion.tap_features > 0 && !emitter.machine().policy.pack_vectors)
      problem_.most_block_k = RoundUp(fusion.tap_features, emitter.machine().vector.lanes);
    problem_.accumulator = Join({kN, kM, kBatch});
    problem_.cores = CoresFor(output.space, emitter.machine());
    accumulator_type_ = IsFloat(lhs.type) ? ElementType::kF32 : ElementType::kI32;
    for (const Access& input : fusion.inputs) {
      problem_.epilogue_inputs.push_back(ReadByVectorUnit(emitter.Bind(input, rank)));
    }
    problem_.output = ForVectorUnit(output);
    const Machine& machine = emitter.machine();
    if (NeedsEpilogue(output))
      problem_.epilogue_cycles_per_element = CyclesPerElement(fusion, machine);
    if (HasMinorAxisInRows(fusion)) {
      problem_.epilogue_cycles_per_element =
          std::max(problem_.epilogue_cycles_per_element,
                   TransposingCyclesPerElement(fusion, problem_.axes[kN][0], machine.vector));
    }
    const bool has_f16 = lhs.type == ElementType::kF16 || rhs.type == ElementType::kF16;
    problem_.overlaps_units =
        machine.policy.overlap_units && (machine.policy.overlap_f16 || !has_f16);
    tiling_ = ChooseMatmulTiling(problem_, machine);
  }

  // Infinite if no tiles fit.
  double estimated_cycles() const {
    return tiling_ ? tiling_->estimated_cycles : std::numeric_limits<double>::infinity();
  }

  // Streaming the columns instead may then fill the array better. An array that takes its weights
  // from a FIFO, or stands still while they load, is built for one order.
  bool LeavesColumnsIdle() const {
    const MxuConfig& mxu = emitter_.machine().mxu;
    const int64_t columns = SizeOf(kN, problem_.extents);
    return mxu.weight_double_buffering && mxu.weight_fifo_tiles == 0 && columns > 1 &&
           2 * columns <= std::min(mxu.cols, SizeOf(kM, problem_.extents));
  }

  std::optional<Kernel> Lower() {
    if (!tiling_) return std::nullopt;
    const TileGrid& grid = tiling_->grid;
    for (const int axis : problem_.axes[kK]) chain_ *= grid.TilesAlong(axis);
    Pipeline pipeline(emitter_, grid, problem_.cores, chain_);
    const Pipeline::Ring accumulator =
        pipeline.NewRing("sums", problem_.accumulator, accumulator_type_,
                         problem_.overlaps_units || problem_.epilogue_cycles_per_element == 0);
    AddMatmul(pipeline, accumulator, *tiling_);
    if (problem_.epilogue_cycles_per_element > 0) {
      AddEpilogue(pipeline, accumulator, grid);
    } else {
      pipeline.Store(accumulator, problem_.output.tensor, kMxuStage + 1,
                     EndsChain(pipeline, kMxuStage + 1));
    }
    return Kernel{
        fmt::format("matmul {} in tiles of {}", SizesText(grid.extents), SizesText(grid.tile)),
        pipeline.Finish(), problem_.cores};
  }

 private:
  void GroupAxes(MatmulDimension dimension, Axis::Role role, const Strided& leader) {
    std::vector<int>& axes = problem_.axes[dimension] = fusion_.AxesOf(role);
    std::reverse(axes.begin(), axes.end());
    std::stable_sort(axes.begin(), axes.end(),
                     [&](int a, int b) { return Remoteness(leader, a) < Remoteness(leader, b); });
  }

  template <typename Size>
  Size SizeOf(MatmulDimension dimension, const std::vector<Size>& by_axis) const {
    Size size = 1;
    for (const int axis : problem_.axes[dimension]) size = size * by_axis[axis];
    return size;
  }

  std::string SizesText(const std::vector<int64_t>& by_axis) const {
    const std::string batch =
        problem_.axes[kBatch].empty() ? "" : fmt::format("b={} ", SizeOf(kBatch, by_axis));
    return fmt::format("{}m={} n={} k={}", batch, SizeOf(kM, by_axis), SizeOf(kN, by_axis),
                       SizeOf(kK, by_axis));
  }

  Layout Join(const std::vector<MatmulDimension>& dimensions) const {
    Layout layout;
    for (const MatmulDimension dimension : dimensions) {
      layout.insert(layout.end(), problem_.axes[dimension].begin(), problem_.axes[dimension].end());
    }
    return layout;
  }

  // A dimension of size 1 counts as contiguous.
  int64_t StrideOf(MatmulDimension dimension, const View& view, ElementType type) const {
    const std::vector<int>& axes = problem_.axes[dimension];
    return axes.empty() ? BytesOf(type) : view.strides[axes[0]];
  }

  bool HasOneStride(MatmulDimension dimension, const Strided& tensor) const {
    int64_t stride = StrideOf(dimension, tensor.view, tensor.type);
    for (const int axis : problem_.axes[dimension]) {
      if (tensor.view.strides[axis] != stride) return false;
      stride *= problem_.extents[axis];
    }
    return true;
  }

  // The tile keeps the tensor's own order where it can, so that its copy has long rows.
  Layout TileLayout(const Strided& tensor, MatmulDimension rows, MatmulDimension columns) const {
    const auto remoteness = [&](MatmulDimension dimension) {
      const std::vector<int>& axes = problem_.axes[dimension];
      return axes.empty() ? 0 : Remoteness(tensor, axes[0]);
    };
    std::vector<MatmulDimension> order = {columns, rows, kBatch};
    const auto nearer = [&](MatmulDimension a, MatmulDimension b) {
      return remoteness(a) < remoteness(b);
    };
    std::stable_sort(order.begin(), order.end() - 1, nearer);
    std::stable_sort(order.begin() + 1, order.end(), nearer);
    return Join(order);
  }

  bool HasProducer(int operand) const { return fusion_.product->producers[operand].has_value(); }

  MatmulTensor Produced(int operand, const Strided& factor, MatmulDimension rows,
                        MatmulDimension columns) const {
    MatmulTensor made{factor, TileLayout(factor, rows, columns)};
    const Fusion producer = ProducerFusion(fusion_, operand);
    std::vector<ElementType> types;
    for (const Access& input : producer.inputs) {
      made.sources.push_back(ReadByVectorUnit(emitter_.Bind(input, producer.axes.size())));
      types.push_back(input.tensor.element());
    }
    types.push_back(made.mxu_type());
    made.conversion_cycles_per_element = CyclesPerElement(producer, types, emitter_.machine());
    return made;
  }

  MatmulTensor Operand(const Strided& tensor, MatmulDimension rows, MatmulDimension columns) const {
    const auto is_contiguous = [&](MatmulDimension dimension) {
      return StrideOf(dimension, tensor.view, tensor.type) == BytesOf(tensor.type);
    };
    const bool converts = tensor.type == ElementType::kF16;
    if (!converts && tensor.space == MemorySpace::kVmem && tensor.borders.empty() &&
        HasOneStride(kBatch, tensor) && HasOneStride(rows, tensor) &&
        HasOneStride(columns, tensor) && (is_contiguous(rows) || is_contiguous(columns))) {
      return {tensor, std::nullopt};
    }
    const double conversion_cycles_per_element =
        converts ? CyclesPerElement(ConversionOf(fusion_), {tensor.type, ElementType::kBf16},
                                    emitter_.machine())
                 : 0;
    if (std::optional<MatmulTensor> unfolded =
            UnfoldedOperand(tensor, problem_.axes[rows], problem_.axes[columns],
                            problem_.axes[kBatch], fusion_, emitter_.machine())) {
      unfolded->conversion_cycles_per_element += conversion_cycles_per_element;
      return std::move(*unfolded);
    }
    return {tensor, TileLayout(tensor, rows, columns), conversion_cycles_per_element};
  }

  MatmulTensor ReadByVectorUnit(const Strided& tensor) const {
    std::optional<Halo> halo = Halo::IfNeeded(tensor, problem_.extents);
    return halo ? MatmulTensor{tensor, halo->Axes(), 0, halo} : ForVectorUnit(tensor);
  }

  static MatmulTensor ForVectorUnit(const Strided& tensor) {
    if (tensor.space == MemorySpace::kVmem) return {tensor, std::nullopt};
    return {tensor, tensor.MinorFirst()};
  }

  bool NeedsEpilogue(const Strided& output) const {
    return fusion_.terms[fusion_.outputs[0].term].kind != Term::Kind::kProduct ||
           BytesOf(output.type) != BytesOf(accumulator_type_) ||
           output.space == MemorySpace::kVmem ||
           StrideOf(kN, output.view, output.type) != BytesOf(output.type);
  }

  Expr EndsChain(Pipeline& pipeline, int stage) const {
    return Equal(pipeline.TileAt(stage).number % chain_, chain_ - 1);
  }

  View AsMatrices(View view, ElementType type, MatmulDimension rows,
                  MatmulDimension columns) const {
    view.strides = {StrideOf(kBatch, view, type), StrideOf(rows, view, type),
                    StrideOf(columns, view, type)};
    return view;
  }

  // Vector work has a stage of its own before or after the MXUs', or else takes turns with them.
  std::pair<int, Pipeline::Unit> VectorTurn(int stages_after_mxu) const {
    if (!problem_.overlaps_units) return {kMxuStage, Pipeline::Unit::kMxu};
    return {kMxuStage + stages_after_mxu, Pipeline::Unit::kVector};
  }

  // Where the MXUs find their tile of an operand.
  View Fetch(Pipeline& pipeline, int side, const TileGrid& grid) const {
    const MatmulTensor& operand = side == 0 ? problem_.lhs : problem_.rhs;
    if (!operand.staged) return operand.tensor.From(pipeline.TileAt(kMxuStage).start);
    const Layout& layout = *operand.staged;
    if (!operand.is_converted()) {
      return operand.halo ? pipeline.Unfold(*operand.halo, layout, kMxuStage)
                          : pipeline.Load(operand.tensor, layout, kMxuStage);
    }
    const auto [stage, unit] = VectorTurn(-1);
    std::vector<Vector::Operand> operands;
    for (const MatmulTensor& source : operand.sources)
      operands.push_back(pipeline.Read(source.tensor, stage));
    if (operands.empty()) {
      operands.push_back(Vector::Input(operand.halo ? pipeline.Load(*operand.halo, stage)
                                                    : pipeline.Load(operand.tensor, layout, stage),
                                       operand.tensor.type));
    }
    const Pipeline::Ring ring =
        pipeline.NewRing("converted", layout, operand.mxu_type(), stage != kMxuStage);
    operands.push_back(Vector::Output(pipeline.SlotAt(ring, stage), ring.type));
    const Fusion conversion =
        HasProducer(side) ? ProducerFusion(fusion_, side) : ConversionOf(fusion_);
    const VectorCommands commands(conversion, emitter_.machine(), grid.TiledAxes(layout));
    pipeline.Add(stage, unit, pipeline.Changes(layout, stage),
                 commands.Emit(emitter_, grid.tile, pipeline.TileAt(stage), operands));
    return pipeline.SlotAt(ring, kMxuStage);
  }

  void AddMatmul(Pipeline& pipeline, const Pipeline::Ring& accumulator,
                 const MatmulTiling& tiling) const {
    const Pipeline::Tile& tile = pipeline.TileAt(kMxuStage);
    Matmul matmul;
    matmul.acc = AsMatrices(pipeline.SlotAt(accumulator, kMxuStage), accumulator_type_, kM, kN);
    matmul.lhs = AsMatrices(Fetch(pipeline, 0, tiling.grid), problem_.lhs.mxu_type(), kM, kK);
    matmul.rhs = AsMatrices(Fetch(pipeline, 1, tiling.grid), problem_.rhs.mxu_type(), kK, kN);
    matmul.lhs_type = problem_.lhs.mxu_type();
    matmul.rhs_type = problem_.rhs.mxu_type();
    matmul.f32_passes = problem_.f32_passes;
    matmul.batch = SizeOf(kBatch, tile.extent);
    matmul.m = SizeOf(kM, tile.extent);
    matmul.n = SizeOf(kN, tile.extent);
    matmul.k = SizeOf(kK, tile.extent);
    matmul.accumulate = Less(0, tile.number % chain_);
    matmul.block_m = tiling.block[kM];
    matmul.block_n = tiling.block[kN];
    matmul.block_k = tiling.block[kK];
    pipeline.Add(kMxuStage, Pipeline::Unit::kMxu, 1, {{std::move(matmul)}});
  }

  void AddEpilogue(Pipeline& pipeline, const Pipeline::Ring& accumulator,
                   const TileGrid& grid) const {
    const auto [stage, unit] = VectorTurn(1);
    std::vector<Vector::Operand> operands;
    for (const MatmulTensor& input : problem_.epilogue_inputs) {
      operands.push_back(pipeline.Read(input.tensor, stage));
    }
    operands.push_back(Vector::Input(pipeline.SlotAt(accumulator, stage), accumulator_type_));
    operands.push_back(
        pipeline.Write(problem_.output.tensor, stage, EndsChain(pipeline, stage + 1)));
    const VectorCommands commands(fusion_, emitter_.machine(),
                                  grid.TiledAxes(problem_.accumulator));
    pipeline.Add(stage, unit, EndsChain(pipeline, stage),
                 commands.Emit(emitter_, grid.tile, pipeline.TileAt(stage), operands));
  }

  const Fusion& fusion_;
  Emitter& emitter_;
  MatmulProblem problem_;
  std::optional<MatmulTiling> tiling_;
  ElementType accumulator_type_;
  // Tiles along k: they add into one accumulator.
  int64_t chain_ = 1;
};

}  // namespace

std::optional<Kernel> MatmulKernel(Fusion fusion, Emitter& emitter) {
  // In tiled layouts, a convolution's output features lie across the lanes.
  if (fusion.tap_features > 0 && !emitter.machine().policy.pack_vectors)
    return MatmulLowering(fusion, emitter).Lower();
  if (HasMinorAxisInRows(fusion)) fusion = WithOperandsSwapped(std::move(fusion));
  MatmulLowering direct(fusion, emitter);
  if (!direct.LeavesColumnsIdle()) return direct.Lower();
  const Fusion swapped_fusion = WithOperandsSwapped(fusion);
  MatmulLowering swapped(swapped_fusion, emitter);
  return (swapped.estimated_cycles() < kSwapSaving * direct.estimated_cycles() ? swapped : direct)
      .Lower();
}

}  // namespace tpuvp::compiler
