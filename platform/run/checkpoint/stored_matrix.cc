#include "platform/run/checkpoint/stored_matrix.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "models/arch/numerics/number_formats.h"
#include "platform/run/checkpoint/quantise.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

constexpr int64_t kMxBlock = 32;
constexpr int64_t kUsualFp8Block = 128;

// A multimodal checkpoint has its text model under one of two prefixes.
const StoredTensor* FindStored(const std::map<std::string, StoredTensor>& tensors,
                               const std::string& name) {
  const std::string inner = name.substr(name.find('.') + 1);
  for (const std::string& spelling :
       {name, "language_model." + name, "model.language_model." + inner}) {
    if (const auto found = tensors.find(spelling); found != tensors.end()) return &found->second;
  }
  return nullptr;
}

void RequireShape(const StoredTensor& tensor, const Shape& shape) {
  if (tensor.shape == shape) return;
  throw InputError(tensor.file,
                   fmt::format("'{}' has the shape {}, but the model needs {}", tensor.name,
                               ShapeText(tensor.shape), ShapeText(shape)));
}

float NumberIn(const Tensor& list, int64_t index) {
  if (list.type == ElementType::kI8) return static_cast<int8_t>(list.bytes[index]);
  uint16_t half = 0;
  uint32_t whole = 0;
  if (BytesOf(list.type) == 1) return Fp8ToF32(list.type, list.bytes[index]);
  if (BytesOf(list.type) == 2) std::memcpy(&half, &list.bytes[2 * index], sizeof half);
  if (BytesOf(list.type) == 4) std::memcpy(&whole, &list.bytes[4 * index], sizeof whole);
  return FloatOfBits(list.type, whole | half);
}

}  // namespace

StoredMatrix::StoredMatrix(const std::string& folder,
                           const std::map<std::string, StoredTensor>& tensors,
                           const CheckpointWeight& weight, const CheckpointWeight::Piece& piece)
    : weight_(weight), matrix_(piece.matrix), numbers_(FindStored(tensors, piece.tensor)) {
  const auto missing = [&](const std::string& name) {
    return InputError(folder,
                      fmt::format("has no tensor '{}', which '{}' needs", name, weight.argument));
  };
  if (!numbers_ && weight.tensor_shape.size() == 3 && weight.rows % kMxBlock == 0) {
    numbers_ = FindStored(tensors, piece.tensor + "_blocks");
    is_mxfp4_ = true;
  }
  if (!numbers_) throw missing(piece.tensor);
  const ElementType type = numbers_->type();
  if (is_mxfp4_) {
    scales_ = FindStored(tensors, piece.tensor + "_scales");
    if (!scales_) throw missing(piece.tensor + "_scales");
    scale_rows_ = kMxBlock;
    RequireShape(*scales_, {weight.tensor_shape[0], weight.tensor_columns, weight.rows / kMxBlock});
    RequireShape(*numbers_,
                 {scales_->shape[0], scales_->shape[1], scales_->shape[2], kMxBlock / 2});
  } else {
    RequireShape(*numbers_, weight.tensor_shape);
  }
  if (!is_mxfp4_ && BytesOf(type) == 1) {
    scales_ = FindStored(tensors, piece.tensor + "_scale_inv");
    if (!scales_) scales_ = FindStored(tensors, piece.tensor + "_scale");
    if (!scales_ || !weight.transposed) throw missing(piece.tensor + "_scale");
    FindScaleBlocks();
  }
  for (const StoredTensor* tensor : {numbers_, scales_}) {
    if (!tensor || (tensor->type() == ElementType::kU8) == is_mxfp4_) continue;
    throw InputError(tensor->file,
                     fmt::format("'{}' cannot have the dtype {}", tensor->name, tensor->dtype));
  }
}

// The scales are one number, one for each output, or a grid of [outputs, inputs].
void StoredMatrix::FindScaleBlocks() {
  const auto block_of = [&](int64_t size, size_t dimension) {
    const int64_t count = dimension < scales_->shape.size() ? scales_->shape[dimension] : 1;
    for (const int64_t block :
         {size, weight_.group, kUsualFp8Block, size / std::max<int64_t>(count, 1)}) {
      if (block > 0 && CeilDiv(size, block) == count && scales_->shape.size() <= 2) return block;
    }
    throw InputError(scales_->file,
                     fmt::format("'{}' has the shape {}, which does not tile {}", scales_->name,
                                 ShapeText(scales_->shape), ShapeText(numbers_->shape)));
  };
  scale_columns_ = block_of(weight_.tensor_columns, 0);
  scale_rows_ = block_of(weight_.rows, 1);
}

bool StoredMatrix::IsInWeightsFormat() const {
  if (!scales_ || weight_.format == WeightFormat::kPlain || scale_rows_ % weight_.stored_group != 0)
    return false;
  if (is_mxfp4_) return weight_.format == WeightFormat::kMxfp4;
  return weight_.format == WeightFormat::kInt8
             ? numbers_->type() == ElementType::kI8
             : weight_.format == WeightFormat::kFp8 && numbers_->type() == ElementType::kF8E4M3;
}

void StoredMatrix::Fetch(int64_t first_row, int64_t count) {
  const int64_t columns = weight_.tensor_columns;
  const int64_t size = weight_.rows * columns;
  if (!weight_.transposed && !is_mxfp4_) {
    fetched_numbers_ = numbers_->Read(matrix_ * size + first_row * columns, count * columns);
  } else if (fetched_numbers_.bytes.empty()) {
    const int64_t stored = is_mxfp4_ ? size / 2 : size;
    fetched_numbers_ = numbers_->Read(matrix_ * stored, stored);
    const int64_t scales = CeilDiv(columns, scale_columns_) * CeilDiv(weight_.rows, scale_rows_);
    if (scales_) fetched_scales_ = scales_->Read(matrix_ * scales, scales);
  }
}

MatrixRows StoredMatrix::Read(int64_t first_row, int64_t count) {
  Fetch(first_row, count);
  MatrixRows read{count, static_cast<int64_t>(weight_.columns.size())};
  read.numbers.resize(count * read.columns);
  if (scales_) read.scales.resize(read.numbers.size());
  const bool by_columns = weight_.transposed || is_mxfp4_;
  const int64_t scales_a_column = CeilDiv(weight_.rows, scale_rows_);
  for (int64_t ours = 0; ours < read.columns; ++ours) {
    const int64_t column = weight_.columns[ours];
    for (int64_t i = 0, to = ours; i < count; ++i, to += read.columns) {
      const int64_t from =
          by_columns ? column * weight_.rows + first_row + i : i * weight_.tensor_columns + column;
      read.numbers[to] = is_mxfp4_ ? Fp4Value(fetched_numbers_.bytes[from / 2] >> (from % 2 * 4))
                                   : NumberIn(fetched_numbers_, from) + weight_.offset;
      if (!scales_) continue;
      const int64_t scale =
          column / scale_columns_ * scales_a_column + (first_row + i) / scale_rows_;
      read.scales[to] = is_mxfp4_ ? std::ldexp(1.0F, fetched_scales_.bytes[scale] - kExponentBias)
                                  : NumberIn(fetched_scales_, scale);
    }
  }
  return read;
}

}  // namespace tpuvp
