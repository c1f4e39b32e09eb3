#include "firmware/compiler/frontends/layers/layer_table.h"
#include "firmware/compiler/ir/graph/builder.h"

namespace tpuvp::compiler {
namespace {

Position Sliding(int output_dimension, int64_t stride, int filter_dimension) {
  return {0, {{output_dimension, stride}, {filter_dimension, 1}}, {}};
}

Value BuildLayer(const Layer& layer, ElementType element, GraphBuilder& builder) {
  const auto argument = [&](const char* part, const Shape& shape) {
    if (!IsCountable(shape)) builder.Fail("this layer has too many elements");
    builder.manifest().tensors.push_back(
        {TensorRole::kArgument, layer.name + part, element, shape});
    return builder.Parameter({element, shape});
  };
  const int64_t rows = (layer.height - layer.filter_height) / layer.row_stride + 1;
  const int64_t columns = (layer.width - layer.filter_width) / layer.column_stride + 1;
  // A depthwise layer is a batch of layers of one channel.
  const int64_t groups = layer.depthwise ? layer.channels : 1;
  const int64_t channels = layer.channels / groups;
  const Value image =
      argument(".input", {groups, layer.batch, layer.height, layer.width, channels});
  const Value filter = argument(
      ".filter", {groups, layer.filter_height, layer.filter_width, channels, layer.filters});
  const Shape windows = {
      groups, layer.batch, rows, columns, layer.filter_height, layer.filter_width, channels};
  const Shape output = {groups, layer.batch, rows, columns, layer.filters};
  if (!IsCountable(windows) || !IsCountable(output))
    builder.Fail("this layer has too many elements");
  const Value patches =
      builder.View(image, windows,
                   {Position::Along(0), Position::Along(1), Sliding(2, layer.row_stride, 4),
                    Sliding(3, layer.column_stride, 5), Position::Along(6)});
  op::Dot dot{{0}, {0}, {4, 5, 6}, {1, 2, 3}, builder.limits().f32_passes};
  dot.is_convolution = layer.filter_height * layer.filter_width > 1;
  return builder.Add(std::move(dot), {patches, filter},
                     {IsFloat(element) ? element : ElementType::kI32, output});
}

}  // namespace

Graph GraphOf(const LayerTable& table, ElementType element, const Limits& limits) {
  GraphBuilder builder(table.file, limits);
  for (const std::string& notice : table.notices) builder.AddNotice(notice);
  Values results;
  for (const Layer& layer : table.layers) {
    builder.StartOrigin(
        {layer.name, "layer", table.file + ":" + std::to_string(layer.line), layer.line});
    results.push_back(BuildLayer(layer, element, builder));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    builder.manifest().tensors.push_back({TensorRole::kResult, table.layers[i].name + ".output",
                                          results[i].element(), results[i].shape()});
  }
  Graph graph = builder.Finish(std::move(results));
  graph.separate_origins = true;
  return graph;
}

}  // namespace tpuvp::compiler
