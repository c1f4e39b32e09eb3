#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/program/defines.h"

namespace tpuvp {
struct ChipConfig;
class Topology;
}  // namespace tpuvp

namespace tpuvp::compiler {

struct Graph;

// In the order they run.
enum class Pass : uint8_t {
  kGraph,
  kFusions,
  kTiles,
  kBuffers,
  kSemaphores,
  kRegisters,
  kAssembly
};
inline constexpr std::string_view kPassNames[] = {"graph",      "fusions",   "tiles",   "buffers",
                                                  "semaphores", "registers", "assembly"};

enum class ModelFormat : uint8_t { kStablehlo, kLayerTable, kTransformer };

// By the file's extension.
std::optional<ModelFormat> FormatOf(const std::string& path);

struct CompileOptions {
  // The pass whose output is wanted.
  Pass last_pass = Pass::kAssembly;
  // Glob patterns. Intermediate tensors whose names match become dumps of the manifest.
  std::vector<std::string> dump_patterns;
  // A transformer's workload.
  Defines defines;
};

// Compiles StableHLO text, a layer table (.csv) or a transformer (.json) to assembly that carries
// the whole program. Each layer of a table is a region of kind "layer". Throws InputError.
std::string CompileFile(const std::string& path, const ChipConfig& chip, const Topology& topology,
                        const CompileOptions& options = {});

std::string CompileGraph(const Graph& graph, const ChipConfig& chip, const Topology& topology,
                         Pass last_pass = Pass::kAssembly);

}  // namespace tpuvp::compiler
