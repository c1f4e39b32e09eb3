#include "firmware/compiler/kernels/halo.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// Rows that start this close together share bursts, so the gaps between them come along.
constexpr int64_t kClosePitchBytes = 32;

}  // namespace

// To a stride that divides its own.
void Halo::Dimension::Rescale(int64_t stride) {
  for (Term& term : terms) term.step *= stride_bytes / stride;
  stride_bytes = stride;
}

Halo::Halo(Strided tensor, const std::vector<int64_t>& extents) : tensor_(std::move(tensor)) {
  for (const int axis : tensor_.MinorFirst()) {
    const auto crosses = [axis](const Border& border) { return border.position.StepOf(axis) != 0; };
    if (std::none_of(tensor_.borders.begin(), tensor_.borders.end(), crosses))
      AddAxis(axis, extents);
  }
  for (const Border& border : tensor_.borders) AddBorder(border);
  const auto remoteness = [](const Dimension& dimension) {
    return dimension.stride_bytes == 0 ? std::numeric_limits<int64_t>::max()
                                       : std::abs(dimension.stride_bytes);
  };
  std::stable_sort(dimensions_.begin(), dimensions_.end(),
                   [&](const auto& a, const auto& b) { return remoteness(a) < remoteness(b); });
}

void Halo::AddAxis(int axis, const std::vector<int64_t>& extents) {
  const int64_t stride = tensor_.view.strides[axis];
  const int64_t element_bytes = BytesOf(tensor_.type);
  const bool is_close = stride > 0 && stride <= kClosePitchBytes && tensor_.borders.empty();
  if (dimensions_.empty()) {
    dimensions_.push_back({stride, {{axis, 1}}});
    if (is_close) dimensions_.back().Rescale(element_bytes);
    return;
  }
  Dimension& inner = dimensions_.back();
  const int64_t length = inner.Length(extents);
  const bool overlaps =
      inner.stride_bytes > 0 && stride > 0 && stride <= (length - 1) * inner.stride_bytes;
  const bool leaves_gaps =
      is_close && inner.stride_bytes == element_bytes && stride > length * element_bytes;
  if (!overlaps && !leaves_gaps) return dimensions_.push_back({stride, {{axis, 1}}});
  inner.Rescale(std::gcd(inner.stride_bytes, stride));
  inner.terms.push_back({axis, stride / inner.stride_bytes});
}

void Halo::AddBorder(const Border& border) {
  const auto& [first_axis, first_step] = *border.position.steps.begin();
  const int64_t stride = tensor_.view.strides[first_axis] / first_step;
  // Positions that no window meets are skipped, unless that would cut up the rows.
  int64_t spacing = 0;
  for (const auto& [axis, step] : border.position.steps) spacing = std::gcd(spacing, step);
  if (std::abs(stride) * spacing <= kClosePitchBytes) spacing = 1;
  const int64_t skipped = (border.position.constant % spacing + spacing) % spacing;
  Dimension dimension{stride * spacing,
                      {},
                      CeilDiv(std::max<int64_t>(border.size - skipped, 0), spacing),
                      (border.position.constant - skipped) / spacing};
  for (const auto& [axis, step] : border.position.steps)
    dimension.terms.push_back({axis, step / spacing});
  dimensions_.push_back(std::move(dimension));
}

std::optional<Halo> Halo::IfNeeded(const Strided& tensor, const std::vector<int64_t>& extents) {
  if (tensor.space == MemorySpace::kVmem && tensor.borders.empty()) return std::nullopt;
  Halo halo(tensor, extents);
  return halo.HasWindows() ? std::optional(std::move(halo)) : std::nullopt;
}

bool Halo::HasWindows() const {
  return std::any_of(dimensions_.begin(), dimensions_.end(), [](const Dimension& dimension) {
    return dimension.size || dimension.terms.size() > 1 || dimension.terms[0].step != 1;
  });
}

Layout Halo::Axes() const {
  Layout axes;
  for (const Dimension& dimension : dimensions_) {
    for (const Dimension::Term& term : dimension.terms) axes.push_back(term.axis);
  }
  return axes;
}

std::optional<int> Halo::DimensionOf(int axis) const {
  for (size_t i = 0; i < dimensions_.size(); ++i) {
    for (const Dimension::Term& term : dimensions_[i].terms) {
      if (term.axis == axis) return i;
    }
  }
  return std::nullopt;
}

bool Halo::OverlapsAlong(int axis) const {
  const std::optional<int> dimension = DimensionOf(axis);
  return dimension && dimensions_[*dimension].terms.size() > 1;
}

Halo Halo::WithMinor(int dimension) const {
  Halo halo = *this;
  const auto first = halo.dimensions_.begin();
  std::rotate(first, first + dimension, first + dimension + 1);
  return halo;
}

int64_t Halo::TileBytes(const std::vector<int64_t>& tile) const {
  int64_t bytes = BytesOf(tensor_.type);
  for (const Dimension& dimension : dimensions_) bytes *= dimension.Length(tile);
  return bytes;
}

int64_t Halo::RingBytes(const TileGrid& grid) const {
  return grid.RingBytes(Axes(), TileBytes(grid.tile));
}

Strided Halo::InVmem(const std::vector<int64_t>& tile) const {
  Strided box{{0, 0, std::vector<int64_t>(tile.size())}, tensor_.type, MemorySpace::kVmem};
  int64_t stride = BytesOf(tensor_.type);
  for (const Dimension& dimension : dimensions_) {
    for (const auto& [axis, step] : dimension.terms) box.view.strides[axis] = step * stride;
    stride *= dimension.Length(tile);
  }
  return box;
}

double Halo::CopyCycles(const Machine& machine, const std::vector<int64_t>& tile,
                        int busy_cores) const {
  int64_t bytes = BytesOf(tensor_.type);
  std::optional<int64_t> run_bytes;
  int64_t pitch_bytes = std::numeric_limits<int64_t>::max();
  for (const Dimension& dimension : dimensions_) {
    const int64_t length = dimension.Length(tile);
    const int64_t inside = std::min(length, dimension.size.value_or(length));
    if (inside <= 1) continue;
    if (!run_bytes && dimension.stride_bytes != bytes) {
      run_bytes = bytes;
      pitch_bytes = std::abs(dimension.stride_bytes);
    }
    bytes *= inside;
  }
  return machine.CopyCycles(tensor_.space, bytes, run_bytes.value_or(bytes), pitch_bytes,
                            busy_cores);
}

Copy Halo::CopyTo(const View& slot, const std::vector<int64_t>& tile,
                  const std::vector<Expr>& start, const std::vector<Expr>& extent) const {
  Copy copy;
  copy.element_bytes = BytesOf(tensor_.type);
  copy.source = View{tensor_.view.buffer, tensor_.From(start).offset};
  copy.fill = BitsInMemory(tensor_.fill_bits, tensor_.type);
  copy.destination = {slot.buffer, slot.offset};
  int64_t stride = copy.element_bytes;
  for (const Dimension& dimension : dimensions_) {
    const Expr length = dimension.Length(extent);
    copy.extents.push_back(length);
    copy.source->strides.push_back(dimension.stride_bytes);
    copy.destination.strides.push_back(stride);
    stride *= dimension.Length(tile);
    Copy::Padding& padding = copy.padding.emplace_back();
    if (!dimension.size) continue;
    Expr first = dimension.origin;
    for (const auto& [axis, step] : dimension.terms) first = first + start[axis] * step;
    if (dimension.origin < 0) padding.before = Min(Max(0 - first, 0), length);
    padding.after = Min(Max(first + length - *dimension.size, 0), length - padding.before);
  }
  return copy;
}

}  // namespace tpuvp::compiler
