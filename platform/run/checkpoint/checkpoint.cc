#include "platform/run/checkpoint/checkpoint.h"

#include <algorithm>

#include "firmware/compiler/frontends/model_file.h"
#include "platform/run/checkpoint/quantise.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

// Few enough that turning a matrix around stays in the host's cache.
constexpr int64_t kRowsAtATime = 32;

Tensor BlockOf(const CheckpointWeight& weight, const TensorDeclaration& argument,
               StoredMatrix& stored, int64_t first_row, int64_t count) {
  MatrixRows matrix = stored.Read(first_row, count);
  if (weight.format == WeightFormat::kPlain) return PlainValues(matrix, argument.type);
  if (!stored.IsInWeightsFormat()) ChooseScales(weight, matrix);
  return argument.name == weight.argument ? PackedCodes(weight, matrix, argument.type)
                                          : PackedScales(weight, matrix, argument.type);
}

}  // namespace

Checkpoint::Checkpoint(const Scenario& scenario, int shard_count) : folder_(scenario.weights) {
  if (compiler::FormatOf(scenario.program) != compiler::ModelFormat::kTransformer) {
    throw InputError(scenario.program, "is no transformer's config.json, so it takes no --weights");
  }
  weights_ =
      compiler::transformer::CheckpointLayout(scenario.program, scenario.defines, shard_count);
  tensors_ = ListSafetensors(folder_);
  for (const CheckpointWeight& weight : weights_) {
    for (const CheckpointWeight::Piece& piece : weight.pieces) {
      static_cast<void>(StoredMatrix(folder_, tensors_, weight, piece));
    }
  }
}

const CheckpointWeight* Checkpoint::WeightOf(const std::string& argument) const {
  const auto found =
      std::find_if(weights_.begin(), weights_.end(), [&](const CheckpointWeight& weight) {
        return weight.argument == argument || weight.scales_argument == argument;
      });
  return found == weights_.end() ? nullptr : &*found;
}

void Checkpoint::Load(const TensorDeclaration& argument, const Mesh& mesh,
                      ChipMemories& memories) const {
  const CheckpointWeight& weight = *WeightOf(argument.name);
  const int64_t step =
      weight.format == WeightFormat::kPlain ? kRowsAtATime : RoundUp(kRowsAtATime, weight.group);
  for (const CheckpointWeight::Piece& piece : weight.pieces) {
    StoredMatrix stored(folder_, tensors_, weight, piece);
    const size_t own_rank = argument.shape.size() - piece.place.size();
    Shape start = piece.place;
    start.resize(argument.shape.size());
    for (int64_t row = 0; row < weight.rows; row += step) {
      Tensor block = BlockOf(weight, argument, stored, row, std::min(step, weight.rows - row));
      // A vector or a number came as one row.
      block.shape.erase(block.shape.begin(), block.shape.end() - own_rank);
      block.shape.insert(block.shape.begin(), piece.place.size(), 1);
      mesh.ScatterBlock(argument, start, block, memories);
      if (own_rank == 2) start[piece.place.size()] += block.shape[piece.place.size()];
    }
  }
}

}  // namespace tpuvp
