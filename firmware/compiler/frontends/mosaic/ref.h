#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"
#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler::mosaic {

// What a memref stands for: a strided part of a buffer, or of the kernel's semaphores.
struct Ref {
  static constexpr BufferId kSemaphores = -1;

  BufferId buffer = kSemaphores;
  ElementType element = ElementType::kI32;
  // These count stored elements.
  Expr offset;
  Shape strides;
  std::vector<Expr> extents;
  // They hold if the slices that led here stay inside what they cut.
  std::vector<Expr> range_checks;
  // After a bitcast to a wider type, each element is this many stored ones, a row apart.
  int parts = 1;
  int64_t part_stride = 0;
  // Empty, or by dimension: how many of the last positions lie past the end of the array.
  std::vector<Expr> overhangs;

  static Ref Dense(BufferId buffer, const TensorType& type, Expr offset = 0);

  bool is_semaphore() const { return buffer == kSemaphores; }
  // Nothing if an extent is known only at run time.
  std::optional<Shape> shape() const;
  Expr bytes() const;
  Expr Overhang(size_t dimension) const { return overhangs.empty() ? 0 : overhangs[dimension]; }

  // In stored elements, with a last dimension for the parts of a wider one.
  Ref AsStored() const;
  Ref Sliced(const std::vector<Expr>& starts, std::vector<Expr> sizes,
             const Shape& steps = {}) const;
  // A TPU pads an array to whole tiles, and emit_pipeline's copies of edge blocks run on into that
  // padding. Such a slice may only be squeezed and copied, which leaves the padding out.
  Ref SlicedIntoPadding(const std::vector<Expr>& starts, const std::vector<Expr>& sizes) const;
  // These give nothing where no strides would describe the result.
  std::optional<Ref> Squeezed(const Shape& shape) const;
  std::optional<Ref> Reshaped(const Shape& shape) const;
  std::optional<Ref> Bitcast(ElementType to) const;
};

// For conditions, which are 0 or 1.
Expr Both(const Expr& a, const Expr& b);

// These take refs whose shapes are known.
bool MayOverlap(const Ref& a, const Ref& b);
// Whether they hold the same elements in the same order.
bool Coincide(const Ref& a, const Ref& b);

}  // namespace tpuvp::compiler::mosaic
