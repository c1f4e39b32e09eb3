#include "firmware/compiler/kernels/matmul_operand.h"

#include <algorithm>

namespace tpuvp::compiler {
namespace {

// A copy from HBM wastes its bursts on rows shorter than this.
constexpr int64_t kTinyRowBytes = 32;
// Loading in the tensor's own order pays if the rows then grow by this factor.
constexpr int64_t kLongerRows = 4;

Layout Followed(Layout layout, const Layout& more) {
  layout.insert(layout.end(), more.begin(), more.end());
  return layout;
}

}  // namespace

std::optional<MatmulTensor> UnfoldedOperand(const Strided& tensor, const Layout& rows,
                                            const Layout& columns, const Layout& batch,
                                            const Fusion& fusion, const Machine& machine) {
  const std::vector<int64_t> extents = fusion.Extents();
  const TileGrid whole{extents, extents, {}};
  const Layout by_rows = Followed(Followed(columns, rows), batch);
  const Layout by_columns = Followed(Followed(rows, columns), batch);
  const auto longest_run = [&](const Strided& source) {
    return std::max(whole.RunBytes(source, by_rows), whole.RunBytes(source, by_columns));
  };
  std::optional<Halo> halo = Halo::IfNeeded(tensor, extents);
  if (!halo) {
    const int64_t run_bytes = longest_run(tensor);
    const Halo own(tensor, extents);
    if (run_bytes >= kTinyRowBytes ||
        own.CopyCycles(machine, extents, 1) * kLongerRows >
            std::min(whole.CopyCycles(machine, tensor, by_rows, 1),
                     whole.CopyCycles(machine, tensor, by_columns, 1))) {
      return std::nullopt;
    }
    halo = own;
  }

  const Strided box = halo->InVmem(extents);
  const double vector_cycles_per_element = 1.0 / machine.vector.strided_elements_per_cycle;
  const int64_t run_bytes = longest_run(box);
  const double dma_cycles_per_element =
      machine.CopyCycles(MemorySpace::kVmem, BytesOf(tensor.type), run_bytes, run_bytes, 1);
  if (dma_cycles_per_element <= vector_cycles_per_element) {
    return MatmulTensor{tensor, whole.RunBytes(box, by_rows) == run_bytes ? by_rows : by_columns, 0,
                        std::move(halo)};
  }
  // The longer minor axis fills more of the lanes.
  const auto lanes = [&](const Layout& axes) { return axes.empty() ? 1 : extents[axes[0]]; };
  return MatmulTensor{tensor, lanes(columns) >= lanes(rows) ? by_rows : by_columns,
                      vector_cycles_per_element, std::move(halo)};
}

}  // namespace tpuvp::compiler
