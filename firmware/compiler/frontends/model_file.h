#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"
#include "models/arch/program/defines.h"

namespace tpuvp {
struct ChipConfig;
class Topology;
}  // namespace tpuvp

namespace tpuvp::compiler {

enum class ModelFormat : uint8_t { kStablehlo, kLayerTable, kTransformer, kOnnx };

// By the file's extension.
std::optional<ModelFormat> FormatOf(const std::string& path);

struct ModelOptions {
  // Glob patterns. Intermediate tensors whose names match become dumps of the manifest.
  std::vector<std::string> dump_patterns;
  // A transformer's workload, or an ONNX model's type and symbolic sizes.
  Defines defines;
  // A transformer then states how tokens are routed to experts, and ONNX weights stay unread.
  bool timing_only = false;
  // For arguments of these names, the shapes of the files that the run has for them.
  std::function<std::vector<std::optional<Shape>>(const std::vector<std::string>&)> given_shapes;
};

Limits LimitsOf(const ChipConfig& chip, int chips);

// Reads StableHLO text, ONNX, a layer table (.csv) or a transformer (.json). Each layer of a table
// is a region of kind "layer". Throws InputError.
Graph ReadModel(const std::string& path, const ChipConfig& chip, const Topology& topology,
                const ModelOptions& options = {});

}  // namespace tpuvp::compiler
