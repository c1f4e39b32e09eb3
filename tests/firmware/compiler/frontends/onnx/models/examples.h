#pragma once

#include <string>
#include <vector>

#include "tests/firmware/compiler/frontends/onnx/models/graph_writer.h"

namespace tpuvp::onnx_test {

// A small model, with outputs that were worked out by hand.
struct Example {
  std::string name;
  GraphWriter graph;
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  int opset = 21;
};

std::vector<Example> Examples();

}  // namespace tpuvp::onnx_test
