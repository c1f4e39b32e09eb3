#include "firmware/compiler/kernels/collectives/reduction.h"

#include "firmware/compiler/kernels/vector_commands.h"

namespace tpuvp::compiler {
namespace {

enum FusionAxis { kRows, kColumns, kOthers };

Fusion FusionOf(const Region& region, const Piece& shape, int64_t count) {
  Fusion fusion;
  // An odd extent allows for columns that end anywhere in a vector.
  const int64_t columns =
      shape.columns.Is(shape.max_columns) ? shape.max_columns : shape.max_columns | 1;
  fusion.axes = {{shape.rows()}, {columns}, {count, Axis::Role::kReduced}};
  fusion.inputs.resize(2);
  fusion.outputs.resize(1);
  if (count > 1) fusion.inputs[1].element = Affine::OfAxis(kOthers);
  const int first = AddTerm({Term::Kind::kInput, 0}, fusion);
  const int other = AddTerm({Term::Kind::kInput, 1}, fusion);
  if (count == 1) {
    fusion.outputs[0].term = AddRegionTerms(region, {first, other}, fusion)[0];
    return fusion;
  }
  const int accumulator = AddTerm({Term::Kind::kAccumulator}, fusion);
  fusion.sweeps = {{{accumulator}, {first}, AddRegionTerms(region, {accumulator, other}, fusion)}};
  fusion.outputs[0].term = AddTerm({Term::Kind::kReduced, 0, nullptr, {accumulator}}, fusion);
  return fusion;
}

}  // namespace

Block Reduce(const Node& collective, const Piece& first, const Piece& others, int64_t count,
             const Piece& result, Emitter& emitter) {
  const Fusion fusion = FusionOf(collective.regions[0], first, count);
  std::vector<int> axes = {kColumns};
  if (first.rows() > 1) axes.push_back(kRows);
  if (count > 1) axes.push_back(kOthers);
  const ElementType type = collective.types[0].element;
  const auto view = [](const Piece& piece, int64_t pitch) {
    const int64_t bytes = piece.element_bytes;
    return View{piece.buffer, piece.offset, {piece.max_columns * bytes, bytes, pitch}};
  };
  return VectorCommands(fusion, emitter.machine(), axes)
      .Emit(emitter, {first.rows(), first.max_columns, count},
            {0, {0, 0, 0}, {first.rows(), first.columns, count}},
            {Vector::Input(view(first, 0), type),
             Vector::Input(view(others, others.max_bytes()), type),
             Vector::Output(view(result, 0), type)});
}

}  // namespace tpuvp::compiler
