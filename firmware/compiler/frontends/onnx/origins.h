#pragma once

#include <string>

#include "firmware/compiler/frontends/onnx/proto.h"
#include "firmware/compiler/ir/graph/graph.h"

namespace tpuvp::compiler::onnx {

// Its own name or else its first output's, after its PyTorch module's:
// "layer1.0.conv1/node_conv2d".
std::string NameOfNode(const NodeProto& node);
// With the Python line that made the node, if the exporter noted it.
Origin OriginOf(const NodeProto& node, const std::string& file);

}  // namespace tpuvp::compiler::onnx
