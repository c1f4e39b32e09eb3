#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/kernels/kernels.h"
#include "models/arch/numerics/number_formats.h"

namespace tpuvp::compiler {
namespace {

// Indices that a gather brings to scalar memory at a time.
constexpr int64_t kGatherChunkRows = 1024;

uint32_t StoredBits(uint32_t lane_bits, ElementType type) {
  return IsFloat(type) ? BitsOfFloat(type, BitCast<float>(lane_bits)) : lane_bits;
}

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
    copy.fill = StoredBits(term.number, output.type);
    return SharedCopy(std::move(copy), "fill", emitter);
  }
  if (term.kind != Term::Kind::kInput) return std::nullopt;
  const Strided input = emitter.Bind(fusion.inputs[term.number], fusion.axes.size());
  const bool on_chip = input.space == MemorySpace::kVmem && output.space == MemorySpace::kVmem;
  const bool keeps_rows =
      extents.empty() || input.view.strides[output.MinorFirst()[0]] == copy.element_bytes;
  if (input.type != output.type || on_chip || !keeps_rows) return std::nullopt;
  copy.source = input.view;
  return SharedCopy(std::move(copy), "copy", emitter);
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

Kernel GatherKernel(const Node& gather, Emitter& emitter) {
  const std::vector<int>& dimensions = gather.As<op::Gather>()->dimensions;
  const TensorType& result = gather.types[0];
  const int64_t index_bytes = BytesOf(ElementType::kI32);
  const int64_t row_bytes = dimensions.size() * index_bytes;
  const int64_t chunk_rows = std::min(result.shape[0], kGatherChunkRows);
  const BufferId indices =
      emitter.NewBuffer("indices", MemorySpace::kScalar, chunk_rows * row_bytes);
  const BufferId output = emitter.BufferOf(gather.result());
  const int cores = CoresFor(emitter.buffer(output).space, emitter.machine());

  Block body;
  const auto [share_start, share_rows] = ShareOf(result.shape[0], cores);
  const Expr end = emitter.Keep(share_start + share_rows, body);
  For chunks{
      For::Kind::kSerial, emitter.NewVariable(), 0, (share_rows + chunk_rows - 1) / chunk_rows, {}};
  const Expr first = emitter.Keep(share_start + Expr(chunks.variable) * chunk_rows, chunks.body);
  const Expr count = emitter.Keep(Min(end - first, chunk_rows), chunks.body);
  chunks.body.push_back({Copy{kScalarLoadQueue,
                              1,
                              {count * row_bytes},
                              View{emitter.BufferOf(gather.operands[1]), first * row_bytes, {1}},
                              0,
                              View{indices, 0, {1}}}});

  For rows{For::Kind::kIndependent, emitter.NewVariable(), 0, count, {}};
  View source{emitter.BufferOf(gather.operands[0]), 0, gather.operands[0].type().strides()};
  for (size_t i = 0; i < dimensions.size(); ++i) {
    const Variable index = emitter.NewVariable();
    rows.body.push_back(
        {Load{index, {indices, Expr(rows.variable) * row_bytes + i * index_bytes, {}}}});
    source.offset = source.offset + Expr(index) * source.strides[dimensions[i]];
  }
  const std::vector<int64_t> strides = result.strides();
  rows.body.push_back({Copy{
      kLoadQueue,
      BytesOf(result.element),
      {result.shape.begin() + 1, result.shape.end()},
      std::move(source),
      0,
      View{output, (first + rows.variable) * strides[0], {strides.begin() + 1, strides.end()}}}});
  chunks.body.push_back({std::move(rows)});
  body.push_back({std::move(chunks)});
  return {fmt::format("{} slices, a copy each", result.shape[0]), std::move(body), cores};
}

}  // namespace tpuvp::compiler
