#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/transformer/config/quantisation.h"
#include "models/arch/program/defines.h"
#include "support/shape.h"

namespace tpuvp::compiler::transformer {

// Where a Hugging Face checkpoint has the values of one argument. Both are seen as a list of
// matrices: a vector is one row, and the argument takes some of the checkpoint's columns.
struct CheckpointWeight {
  struct Piece {
    // As in a text model's checkpoint, such as "model.layers.3.mlp.up_proj.weight".
    std::string tensor;
    // Which of that tensor's matrices it is.
    int64_t matrix = 0;
    // Along the argument's first dimensions.
    Shape place;
  };

  std::string argument;
  std::vector<Piece> pieces;
  // Of each piece's tensor.
  Shape tensor_shape;
  // A matrix is stored as [column, row], as torch.nn.Linear has it.
  bool transposed = false;
  int64_t rows = 1;
  int64_t tensor_columns = 1;
  // For each of the argument's columns, the checkpoint's.
  std::vector<int64_t> columns;
  // To add to each value.
  float offset = 0;

  // Unless plain, the argument holds codes as network/weights.h describes, and another their
  // scales.
  WeightFormat format = WeightFormat::kPlain;
  std::string scales_argument;
  // The rows that share a scale, which is stored again for each `stored_group` of them.
  int64_t group = 0;
  int64_t stored_group = 0;
};

// For the program that ReadTransformer makes of the same. Throws InputError.
std::vector<CheckpointWeight> CheckpointLayout(const std::string& path, const Defines& defines,
                                               int shards);

}  // namespace tpuvp::compiler::transformer
