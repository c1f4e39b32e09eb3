#include "firmware/compiler/backend/copies.h"

#include <algorithm>
#include <limits>

#include "firmware/compiler/ir/tile/walk.h"
#include "models/arch/isa/commands/dma.h"

namespace tpuvp::compiler {
namespace {

struct CopyAxis {
  Expr extent;
  int64_t source_stride;
  int64_t destination_stride;
  Copy::Padding padding;
};

// The row first, then the others minor first, with neighbours joined where they can be.
std::vector<CopyAxis> JoinedAxes(const Copy& copy) {
  std::vector<CopyAxis> axes;
  for (size_t i = 0; i < copy.extents.size(); ++i) {
    const Copy::Padding padding = copy.padding.empty() ? Copy::Padding{} : copy.padding[i];
    if (copy.extents[i].Is(1) && padding.empty()) continue;
    const int64_t stride = copy.destination.strides[i];
    axes.push_back(
        {copy.extents[i], copy.source ? copy.source->strides[i] : stride, stride, padding});
  }
  std::stable_sort(axes.begin(), axes.end(), [](const CopyAxis& a, const CopyAxis& b) {
    return std::abs(a.destination_stride) < std::abs(b.destination_stride);
  });
  std::vector<CopyAxis> joined = {{1, copy.element_bytes, copy.element_bytes}};
  for (const CopyAxis& axis : axes) {
    CopyAxis& inner = joined.back();
    const std::optional<int64_t> count = inner.extent.constant();
    if (count && inner.padding.empty() && axis.padding.empty() &&
        axis.source_stride == *count * inner.source_stride &&
        axis.destination_stride == *count * inner.destination_stride) {
      inner.extent = axis.extent * *count;
    } else {
      joined.push_back(axis);
    }
  }
  return joined;
}

// Takes out the shortest axis that is neither the row nor padded, since a loop over it issues the
// fewest commands.
CopyAxis TakeShortest(std::vector<CopyAxis>& axes) {
  const auto length = [](const CopyAxis& axis) {
    return std::pair(!axis.padding.empty(),
                     axis.extent.constant().value_or(std::numeric_limits<int64_t>::max()));
  };
  const auto shortest =
      std::min_element(axes.begin() + 1, axes.end(),
                       [&](const CopyAxis& a, const CopyAxis& b) { return length(a) < length(b); });
  CopyAxis axis = *shortest;
  axes.erase(shortest);
  return axis;
}

Statement Fit(Copy copy, std::vector<CopyAxis> axes, Program& program) {
  if (axes.size() > 1 + kDmaAxes) {
    const CopyAxis axis = TakeShortest(axes);
    For loop{For::Kind::kIndependent, {program.variable_count++}, 0, axis.extent, {}};
    const Expr position = loop.variable;
    copy.destination.offset = copy.destination.offset + position * axis.destination_stride;
    if (copy.source) copy.source->offset = copy.source->offset + position * axis.source_stride;
    loop.body.push_back(Fit(std::move(copy), std::move(axes), program));
    return {std::move(loop)};
  }
  const bool is_padded = !copy.padding.empty();
  copy.padding.clear();
  copy.extents.clear();
  copy.destination.strides.clear();
  if (copy.source) copy.source->strides.clear();
  for (const CopyAxis& axis : axes) {
    copy.extents.push_back(axis.extent);
    if (is_padded) copy.padding.push_back(axis.padding);
    copy.destination.strides.push_back(axis.destination_stride);
    if (copy.source) copy.source->strides.push_back(axis.source_stride);
  }
  return {std::move(copy)};
}

void FitBlock(Block& block, Program& program) {
  for (Statement& statement : block) {
    for (Block* inner : BlocksOf(statement)) FitBlock(*inner, program);
    if (auto* copy = std::get_if<Copy>(&statement.what)) {
      statement = Fit(*copy, JoinedAxes(*copy), program);
    }
  }
}

}  // namespace

void FitCopies(Program& program) { FitBlock(program.body, program); }

}  // namespace tpuvp::compiler
