#pragma once

#include <map>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/transformer/checkpoint_layout.h"
#include "platform/run/tensors/safetensors.h"

namespace tpuvp {

using compiler::transformer::CheckpointWeight;
using compiler::transformer::WeightFormat;

// Consecutive rows of a matrix, with the argument's columns. A value is its number times its scale.
struct MatrixRows {
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<float> numbers;
  // For each number, or empty if they are the values themselves.
  std::vector<float> scales;

  float ValueAt(int64_t index) const {
    return scales.empty() ? numbers[index] : numbers[index] * scales[index];
  }
};

// One piece of a weight in a checkpoint: floats, 8-bit numbers beside their scales, or MXFP4.
class StoredMatrix {
 public:
  // Throws InputError, which names a tensor that is missing or misshapen.
  StoredMatrix(const std::string& folder, const std::map<std::string, StoredTensor>& tensors,
               const CheckpointWeight& weight, const CheckpointWeight::Piece& piece);

  // Whether its numbers and scales are already those of the weight's format.
  bool IsInWeightsFormat() const;
  MatrixRows Read(int64_t first_row, int64_t count);

 private:
  void FindScaleBlocks();
  void Fetch(int64_t first_row, int64_t count);

  const CheckpointWeight& weight_;
  int64_t matrix_;
  const StoredTensor* numbers_ = nullptr;
  const StoredTensor* scales_ = nullptr;
  bool is_mxfp4_ = false;
  // The rows and columns that share a scale.
  int64_t scale_rows_ = 1;
  int64_t scale_columns_ = 1;
  // The rows last asked for, or all of a matrix that is stored by columns.
  Tensor fetched_numbers_;
  Tensor fetched_scales_;
};

}  // namespace tpuvp
