#include "firmware/compiler/kernels/indexing/row_tiles.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tpuvp::compiler {

PieceLoop::PieceLoop(Emitter& emitter, int64_t extent, int64_t piece, int cores)
    : loop_{For::Kind::kSerial, emitter.NewVariable(), 0, CeilDiv(extent, piece), {}} {
  if (cores > 1) {
    const int64_t share = CeilDiv(CeilDiv(extent, piece), cores);
    loop_.begin = Expr(kCoreIndex) * share;
    loop_.end = Min(loop_.begin + share, loop_.end);
  }
  start_ = piece >= extent ? 0 : emitter.Keep(Expr(loop_.variable) * piece, loop_.body);
  extent_ = extent % piece == 0 ? piece : emitter.Keep(Min(extent - start_, piece), loop_.body);
}

int64_t EvenPiece(int64_t extent, int64_t most, int cores) {
  return CeilDiv(extent, RoundUp(CeilDiv(extent, std::max<int64_t>(most, 1)), cores));
}

View WholeView(Value value, const std::vector<Expr>& start, const Emitter& emitter) {
  View view = emitter.BytesOfBuffer(emitter.BufferOf(value));
  view.strides = DenseStrides(value.shape(), BytesOf(value.element()));
  return Strided{view}.From(start);
}

View NewTile(std::string name, const TensorType& type, Emitter& emitter) {
  return {emitter.NewBuffer(std::move(name), MemorySpace::kVmem, type.bytes()), 0,
          DenseStrides(type.shape, BytesOf(type.element))};
}

Statement Zeros(const View& view, const TensorType& type) {
  return {
      Copy{kLoadQueue, BytesOf(type.element), {type.shape.begin(), type.shape.end()}, {}, 0, view}};
}

}  // namespace tpuvp::compiler
