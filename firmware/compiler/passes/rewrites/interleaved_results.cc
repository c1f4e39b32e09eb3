#include "firmware/compiler/passes/rewrites/interleaved_results.h"

#include <algorithm>
#include <set>

#include "firmware/compiler/ir/graph/builder.h"

namespace tpuvp::compiler {
namespace {

// A copy moves a row this short at a small part of HBM's bandwidth.
constexpr int64_t kTinyUpdateRowBytes = 8;
// Fewer rows take less time than another kernel.
constexpr int64_t kManyUpdateRows = 1 << 17;

int64_t TinyRowsOf(const Node& update) {
  const Shape& shape = update.operands[1].shape();
  const Shape strides = update.types[0].strides();
  const std::vector<Coordinate>& coordinates = update.As<op::Update>()->coordinates;
  Shape pitches(shape.size());
  for (size_t i = 0; i < coordinates.size(); ++i) {
    for (const auto& [dimension, step] : coordinates[i].terms)
      pitches[dimension] += step * strides[i];
  }
  int64_t row_bytes = BytesOf(update.types[0].element);
  for (size_t i = shape.size(); i-- > 0 && (shape[i] == 1 || pitches[i] == row_bytes);)
    row_bytes *= shape[i];
  return row_bytes <= kTinyUpdateRowBytes ? update.operands[1].type().bytes() / row_bytes : 0;
}

// An argument that is updated in place has no free layout.
bool IsInterleaved(const Node* node) {
  int64_t tiny_rows = 0;
  for (; node->As<op::Update>(); node = node->operands[0].node) tiny_rows += TinyRowsOf(*node);
  return tiny_rows >= kManyUpdateRows && (node->As<op::Undefined>() || node->As<op::Splat>());
}

}  // namespace

Graph AssembleInterleavedResults(Graph graph) {
  std::set<const Node*> interleaved;
  for (const Value result : graph.body.results) {
    if (const Node* node = Underlying(result).node; IsInterleaved(node)) interleaved.insert(node);
  }
  if (interleaved.empty()) return graph;
  return GraphBuilder::Rewrite(
      std::move(graph), [&](const Node& node, GraphBuilder& builder) -> std::optional<Value> {
        if (interleaved.count(&node) == 0) return std::nullopt;
        return builder.Copy(node.result());
      });
}

}  // namespace tpuvp::compiler
