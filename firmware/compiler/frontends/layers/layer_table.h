#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler {

// A convolution without padding. A GEMM is one with a 1x1 filter over an image of m x 1.
struct Layer {
  std::string name;
  int line = 0;
  int64_t batch = 1;
  int64_t height = 1;
  int64_t width = 1;
  int64_t filter_height = 1;
  int64_t filter_width = 1;
  int64_t channels = 1;
  int64_t filters = 1;
  int64_t row_stride = 1;
  int64_t column_stride = 1;
  // Each channel has `filters` filters of its own.
  bool depthwise = false;
};

struct LayerTable {
  std::string file;
  std::vector<Layer> layers;
  std::vector<std::string> notices;
};

// Reads either of SCALE-Sim's CSV formats. Throws InputError.
LayerTable ReadLayerTable(const std::string& path);

// Each layer is one product, of arguments of its own.
Graph GraphOf(const LayerTable& table, ElementType element, const Limits& limits);

}  // namespace tpuvp::compiler
