#include "firmware/compiler/frontends/model_file.h"

#include <filesystem>

#include "firmware/compiler/frontends/layers/layer_table.h"
#include "firmware/compiler/frontends/onnx/reader.h"
#include "firmware/compiler/frontends/stablehlo/reader.h"
#include "firmware/compiler/frontends/transformer/transformer.h"
#include "firmware/compiler/kernels/machine.h"
#include "models/arch/chip/chip_config.h"
#include "models/arch/chip/topology.h"
#include "support/input_error.h"
#include "support/input_file.h"
#include "support/spelling.h"

namespace tpuvp::compiler {
namespace {

constexpr uint64_t kMaxModelBytes = uint64_t{2} << 30;
// A reduced row of every operand, twice over, must fit the room for tiles.
constexpr int64_t kVmemBytesPerReducedElement = 256;

}  // namespace

std::optional<ModelFormat> FormatOf(const std::string& path) {
  const std::string extension = LowerCase(std::filesystem::path(path).extension().string());
  if (extension == ".csv" || extension == ".tsv") return ModelFormat::kLayerTable;
  if (extension == ".json") return ModelFormat::kTransformer;
  if (extension == ".onnx") return ModelFormat::kOnnx;
  // The reader tells users of bytecode and HLO how to export text.
  for (const char* known : {".mlir", ".stablehlo", ".mlirbc", ".hlo"}) {
    if (extension == known) return ModelFormat::kStablehlo;
  }
  return std::nullopt;
}

Limits LimitsOf(const ChipConfig& chip, int chips) {
  Limits limits = {chip.vmem.size_kib * 1024 / kVmemBytesPerReducedElement, chip.vector.lanes,
                   static_cast<int>(chip.compiler.f32_matmul_passes), chips};
  for (size_t format = 0; format < kArrayFormats; ++format) {
    limits.mxu_lacks[format] = chip.mxu.rows_per_cycle[format] == 0;
  }
  limits.expert_rows = chip.compiler.expert_rows;
  limits.tile_room_bytes = Machine(chip).tile_room_bytes;
  limits.vmem_bytes = chip.vmem.size_kib * 1024;
  limits.cores = static_cast<int>(chip.core.count);
  return limits;
}

Graph ReadModel(const std::string& path, const ChipConfig& chip, const Topology& topology,
                const ModelOptions& options) {
  const Limits limits = LimitsOf(chip, topology.chip_count());
  const ModelFormat format = FormatOf(path).value_or(ModelFormat::kStablehlo);
  if (LowerCase(std::filesystem::path(path).extension().string()) == ".toml") {
    throw InputError(path, "is a scenario; compile the model that it names as its firmware");
  }
  if (format == ModelFormat::kOnnx) return ReadOnnx(path, limits, options);
  if (format != ModelFormat::kStablehlo && !options.dump_patterns.empty()) {
    throw InputError(path, "has no intermediate tensors to dump");
  }
  if (format == ModelFormat::kTransformer) {
    using transformer::Routing;
    const transformer::Pod chips{topology.chip_count(), static_cast<int>(chip.core.count),
                                 chip.hbm.size_mib << 20, Machine(chip).group_room_bytes};
    return transformer::ReadTransformer(path, options.defines, limits, chips,
                                        options.timing_only ? Routing::kStated : Routing::kRouter);
  }
  if (!options.defines.empty()) throw InputError(path, "is a model, so it takes no defines");
  if (format == ModelFormat::kLayerTable) {
    return GraphOf(ReadLayerTable(path), ElementTypeNamed(chip.compiler.layer_type).value(),
                   limits);
  }
  return ReadStablehlo(ReadInputText(path, kMaxModelBytes), path, limits, options.dump_patterns);
}

}  // namespace tpuvp::compiler
