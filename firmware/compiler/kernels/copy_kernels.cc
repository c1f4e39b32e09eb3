#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/kernels/kernels.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// This core's part of `extent` positions: where it starts, and how many there are.
std::pair<Expr, Expr> ShareOf(int64_t extent, int cores) {
  if (cores == 1) return {0, extent};
  const int64_t share = CeilDiv(extent, cores);
  const Expr start = Expr(kCoreIndex) * share;
  return {start, extent % cores == 0 ? share : Min(extent - start, share)};
}

// `copy` has constant extents. The cores share its destination's major axis.
Kernel SharedCopy(Copy copy, std::string comment, Emitter& emitter) {
  if (copy.extents.empty()) {
    copy.extents = {1};
    copy.destination.strides = {copy.element_bytes};
    if (copy.source) copy.source->strides = {copy.element_bytes};
  }
  const int cores = CoresFor(emitter.buffer(copy.destination.buffer).space, emitter.machine());
  const int major = Strided{copy.destination}.MinorFirst().back();
  std::vector<Expr> start(copy.extents.size());
  std::tie(start[major], copy.extents[major]) = ShareOf(*copy.extents[major].constant(), cores);
  copy.destination = Strided{copy.destination}.From(start);
  if (copy.source) copy.source = Strided{*copy.source}.From(start);
  return {std::move(comment), {{std::move(copy)}}, cores};
}

}  // namespace

std::optional<Kernel> TryCopyKernel(const Fusion& fusion, Emitter& emitter) {
  if (fusion.outputs.size() != 1 || !fusion.sweeps.empty() || fusion.product) return std::nullopt;
  const Term& term = fusion.terms[fusion.outputs[0].term];
  const Strided output = emitter.Bind(fusion.outputs[0].access, fusion.axes.size());
  const std::vector<int64_t> extents = fusion.Extents();
  Copy copy{kStoreQueue, BytesOf(output.type), {extents.begin(), extents.end()}, {},
            0,           output.view};
  if (term.kind == Term::Kind::kConstant) {
    // The vector unit has no start-up time to speak of.
    if (output.space == MemorySpace::kVmem) return std::nullopt;
    copy.fill = BitsInMemory(term.number, output.type);
    return SharedCopy(std::move(copy), "fill", emitter);
  }
  if (term.kind != Term::Kind::kInput) return std::nullopt;
  const Strided input = emitter.Bind(fusion.inputs[term.number], fusion.axes.size());
  const bool on_chip = input.space == MemorySpace::kVmem && output.space == MemorySpace::kVmem;
  const bool keeps_rows =
      extents.empty() || input.view.strides[output.MinorFirst()[0]] == copy.element_bytes;
  if (input.type != output.type || on_chip || !keeps_rows || !input.borders.empty())
    return std::nullopt;
  copy.source = input.view;
  return SharedCopy(std::move(copy), "copy", emitter);
}

Kernel PrefetchKernel(const Access& source, BufferId to, Emitter& emitter) {
  View from = emitter.Bind(source, 0).view;
  from.strides = {1};
  return SharedCopy(
      {kWeightQueue, 1, {emitter.SizeOfBuffer(to)}, std::move(from), 0, emitter.BytesOfBuffer(to)},
      "prefetch", emitter);
}

Kernel WholeCopyKernel(BufferId from, BufferId to, Emitter& emitter) {
  return SharedCopy({kStoreQueue,
                     1,
                     {emitter.SizeOfBuffer(to)},
                     emitter.BytesOfBuffer(from),
                     0,
                     emitter.BytesOfBuffer(to)},
                    "copy of a whole tensor", emitter);
}

}  // namespace tpuvp::compiler
