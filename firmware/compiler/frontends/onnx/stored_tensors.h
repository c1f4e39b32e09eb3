#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "firmware/compiler/frontends/onnx/proto.h"
#include "firmware/compiler/frontends/tensor/tensor.h"
#include "support/mapped_file.h"

// The tensors that a model's files hold, as constants of the graph.

namespace tpuvp::compiler::onnx {

inline constexpr int64_t kDoubleDataType = 11;
// No shape, list of pads or list of scales has more elements.
inline constexpr int64_t kMaxShapeElements = 2 * kMaxTensorRank;

// For a TensorProto.DataType. Nothing, if the chip has no such type.
std::optional<ElementType> ElementTypeOf(int64_t data_type);
// "the type double is not supported; ..."
std::string UnsupportedTypeText(int64_t data_type);

struct Loading {
  std::string file;
  // The bytes that the model views. Weights keep them until they are loaded.
  std::shared_ptr<const MappedFile> mapping;
  // The model's f32 runs as bf16.
  bool as_bf16 = false;
  bool timing_only = false;
};

// Doubles become f32. Nothing, for any other type that the chip lacks. Throws InputError.
std::optional<Tensor> LoadTensor(GraphBuilder& builder, const ModelProto& model, int index,
                                 const Loading& loading);

// If `x` is a view that only reorders weights, the same as weights that are stored in that order.
Tensor StoredAsViewed(const Tensor& x);

}  // namespace tpuvp::compiler::onnx
