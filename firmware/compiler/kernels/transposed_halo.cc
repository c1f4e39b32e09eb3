#include "firmware/compiler/kernels/transposed_halo.h"

#include <utility>

#include "firmware/compiler/kernels/vector_commands.h"

namespace tpuvp::compiler {

std::optional<TransposedHalo> TransposedHalo::IfNeeded(const Strided& tensor,
                                                       const std::vector<int64_t>& extents,
                                                       int lane_axis) {
  Halo halo(tensor, extents);
  const int dimension = halo.DimensionOf(lane_axis).value_or(0);
  if (dimension == 0) return std::nullopt;
  return TransposedHalo(std::move(halo), dimension);
}

Fusion TransposedHalo::CopyFusion(const std::vector<int64_t>& tile) const {
  Fusion copy;
  for (const int64_t length : halo_.Lengths(tile)) copy.axes.push_back({length});
  copy.outputs.push_back({{}, AddInputTerm({}, copy)});
  return copy;
}

std::vector<Vector::Operand> TransposedHalo::CopyOperands(const std::vector<int64_t>& tile,
                                                          View from, View to) const {
  const ElementType type = halo_.tensor().type;
  const std::vector<int64_t> lengths = halo_.Lengths(tile);
  from.strides.clear();
  to.strides.clear();
  int64_t stride = BytesOf(type);
  for (int i = 0; i < static_cast<int>(lengths.size()); stride *= lengths[i++]) {
    from.strides.push_back(stride);
    to.strides.push_back(i < dimension_ ? stride * lengths[dimension_] : stride);
  }
  to.strides[dimension_] = BytesOf(type);
  return {Vector::Input(from, type), Vector::Output(to, type)};
}

int64_t TransposedHalo::Cycles(const Machine& machine, const std::vector<int64_t>& tile) const {
  const Fusion copy = CopyFusion(tile);
  return VectorCommands(copy, machine).Cycles(copy.Extents(), CopyOperands(tile, {}, {}));
}

Vector::Operand TransposedHalo::Read(Pipeline& pipeline, Emitter& emitter,
                                     const std::vector<int64_t>& tile, int stage) const {
  const View loaded = pipeline.Load(halo_, stage);
  View view = InVmem(tile);
  view.buffer = emitter.NewBuffer("transposed", MemorySpace::kVmem, halo_.TileBytes(tile));
  const std::vector<Expr> lengths = halo_.Lengths(pipeline.TileAt(stage).extent);
  pipeline.Add(stage, Pipeline::Unit::kVector, pipeline.Changes(halo_.Axes(), stage),
               CommandsOf(CopyFusion(tile), std::vector<Expr>(lengths.size()), lengths,
                          CopyOperands(tile, loaded, view), emitter));
  return Vector::Input(view, halo_.tensor().type);
}

}  // namespace tpuvp::compiler
